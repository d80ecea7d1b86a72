#include "base/output_file.h"

#include "base/path.h"
#include "base/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

static char *temporary_name(const char *path)
{
    AUTO_FREE char *directory = path_parent(path);
    AUTO_FREE char *name = text_format(".dbgfs-%08x%08x", arc4random(), arc4random());
    return path_join(directory, name);
}

struct dbgfs_error *output_file_start(const char *path, mode_t mode, struct output_file *file)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return dbgfs_error_new(DBGFS_SYSTEM, "%s: not a regular file", path);
    AUTO_FREE char *directory = path_parent(path);
    /* A nameless file leaves nothing behind after a kill, but not every filesystem has them. */
    int fd = open(*directory ? directory : ".", O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    AUTO_FREE char *temporary = fd < 0 && errno == EOPNOTSUPP ? temporary_name(path) : NULL;
    if (temporary)
        fd = open(temporary, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
    if (fd < 0)
        return dbgfs_error_errno("cannot write %s", path);
    *file = (struct output_file){fd, text_copy(path), TAKE(temporary)};
    return NULL;
}

static bool link_to(const struct output_file *file, const char *path)
{
    AUTO_FREE char *nameless = descriptor_link(file->fd, "");
    return linkat(AT_FDCWD, file->temporary ? file->temporary : nameless, AT_FDCWD, path,
                  AT_SYMLINK_FOLLOW) == 0;
}

struct dbgfs_error *output_file_commit_new(struct output_file *file, bool *is_placed)
{
    *is_placed = link_to(file, file->path);
    /* Some filesystems have no hard links. */
    if (!*is_placed && errno == EPERM && file->temporary)
        *is_placed =
            renameat2(AT_FDCWD, file->temporary, AT_FDCWD, file->path, RENAME_NOREPLACE) == 0;
    return *is_placed || errno == EEXIST ? NULL : dbgfs_error_errno("cannot write %s", file->path);
}

struct dbgfs_error *output_file_commit(struct output_file *file)
{
    if (!file->temporary) {
        if (link_to(file, file->path))
            return NULL;
        AUTO_FREE char *temporary = temporary_name(file->path);
        if (!link_to(file, temporary))
            return dbgfs_error_errno("cannot write %s", file->path);
        file->temporary = TAKE(temporary);
    }
    if (rename(file->temporary, file->path) != 0)
        return dbgfs_error_errno("cannot write %s", file->path);
    free(TAKE(file->temporary));
    return NULL;
}

void output_file_close(struct output_file *file)
{
    if (file->path)
        close(file->fd);
    if (file->temporary)
        unlink(file->temporary);
    free(file->temporary);
    free(file->path);
    *file = (struct output_file){0};
}
