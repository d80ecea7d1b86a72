#include "base/tree.h"

#include "base/file.h"
#include "base/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>

struct dbgfs_error *directory_make(const char *path, mode_t mode)
{
    if (mkdir(path, mode) == 0 || errno == EEXIST)
        return NULL;
    AUTO_FREE char *parent = path_parent(path);
    if (errno == ENOENT && *parent && !text_equal(parent, path)) {
        TRY(directory_make(parent, mode));
        if (mkdir(path, mode) == 0 || errno == EEXIST)
            return NULL;
    }
    return dbgfs_error_errno("cannot create %s", path);
}

struct dbgfs_error *directory_names(int at, const char *path, struct texts *names)
{
    AUTO_CLOSE int fd = openat(at, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);
    if (!directory)
        return dbgfs_error_errno("cannot list");
    file_take(&fd);
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            texts_add(names, entry->d_name);
    closedir(directory);
    texts_sort_unique(names);
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void directory_remove(const char *path)
{
    nftw(path, remove_entry, 32, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

char *path_absolute(const char *path)
{
    AUTO_FREE char *here = *path == '/' ? NULL : getcwd(NULL, 0);
    for (const char *rest; (rest = text_after(path, "./"));)
        path = rest + strspn(rest, "/");
    if (here && (text_equal(path, ".") || !*path))
        return TAKE(here);
    return path_join(here ? here : "", path);
}

char *link_read(const char *path)
{
    char target[PATH_MAX];
    const ssize_t size = readlink(path, target, sizeof target);
    return size > 0 ? memory_check(strndup(target, (size_t)size)) : NULL;
}

char *descriptor_link(int fd, const char *below)
{
    return text_format("/proc/self/fd/%d%s%s", fd, *below ? "/" : "", below);
}

char *descriptor_path(int fd)
{
    AUTO_FREE char *link = descriptor_link(fd, "");
    return fd < 0 ? NULL : link_read(link);
}

bool path_is_public(const char *real, const char *mountpoint, int covered)
{
    AUTO_FREE char *parent = path_parent(real);
    if (!*parent || text_equal(parent, real))
        return true;
    const char *below = covered >= 0 ? path_below(parent, mountpoint) : NULL;
    struct stat status;
    return fstatat(below ? covered : AT_FDCWD, below ? below : parent, &status, AT_EMPTY_PATH) ==
               0 &&
           status.st_mode & S_IXOTH && path_is_public(parent, mountpoint, covered);
}
