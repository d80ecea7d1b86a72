#include "format/core/root.h"

#include "base/path.h"
#include "base/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static struct dbgfs_error *cannot_open(const char *path)
{
    const bool absent =
        errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == ENAMETOOLONG;
    struct dbgfs_error *error = dbgfs_error_errno("%s", path);
    error->code = absent ? DBGFS_ABSENT : error->code;
    return error;
}

struct dbgfs_error *root_open(const char *root, const char *path, int *fd, char **real_path)
{
    AUTO_CLOSE int root_fd = open(root ? root : "/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root_fd < 0)
        return dbgfs_error_errno("%s", root ? root : "/");
    /* Opening a device can act on it, and opening a pipe can block; O_PATH does neither. */
    const struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    AUTO_CLOSE int found = -1;
    do
        found = root ? (int)syscall(SYS_openat2, root_fd, path, &how, sizeof how)
                     : open(path, O_PATH | O_CLOEXEC);
    while (found < 0 && errno == EAGAIN); /* A rename, anywhere, raced with a "..". */
    struct stat status;
    if (found < 0 || fstat(found, &status) != 0)
        return cannot_open(path);
    if (!S_ISREG(status.st_mode))
        return dbgfs_error_new(DBGFS_ABSENT, "%s: not a regular file", path);

    if (real_path) {
        AUTO_FREE char *whole = descriptor_path(found);
        AUTO_FREE char *prefix = descriptor_path(root_fd);
        const char *below = whole && prefix ? path_below(whole, prefix) : NULL;
        *real_path = path_join("/", below && *below ? below : path);
    }
    AUTO_FREE char *link = descriptor_link(found, "");
    *fd = open(link, O_RDONLY | O_CLOEXEC);
    if (*fd < 0 && errno == ENOENT)
        return dbgfs_error_new(DBGFS_SYSTEM, "%s: cannot be opened unless /proc is mounted", path);
    return *fd < 0 ? cannot_open(path) : NULL;
}

struct dbgfs_error *root_locate(const char *root, const char *path, int *fd, char **disk_path)
{
    AUTO_FREE char *real_path = NULL;
    TRY(root_open(root, path, fd, root ? &real_path : NULL));
    *disk_path = real_path ? path_join(root, real_path + 1) : text_copy(path);
    return NULL;
}
