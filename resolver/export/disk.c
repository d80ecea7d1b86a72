#include "export/disk.h"

#include "base/path.h"
#include "base/tree.h"
#include "format/sniff.h"
#include "source/source.h"

#include <errno.h>

struct dbgfs_error *disk_failure(const char *path)
{
    const bool is_too_long = errno == ENAMETOOLONG;
    struct dbgfs_error *error = dbgfs_error_errno("cannot write %s", path);
    if (is_too_long)
        error->code = DBGFS_LIMIT;
    return error;
}

static struct dbgfs_error *make_step(const char *path)
{
    struct stat status;
    /* Even a mkdir that fails locks the parent against the other threads. */
    if (lstat(path, &status) != 0 &&
        ((mkdir(path, 0777) != 0 && errno != EEXIST) || lstat(path, &status) != 0))
        return disk_failure(path);
    return S_ISDIR(status.st_mode)
               ? NULL
               : dbgfs_error_new(DBGFS_CORRUPT, "%s is in the way of a directory", path);
}

struct dbgfs_error *disk_prepare(const char *directory, const char *name, char **path)
{
    AUTO_FREE char *confined = path_confine(name);
    AUTO_FREE char *whole = path_join(directory, confined);
    for (char *slash = whole + strlen(whole) - strlen(confined); (slash = strchr(slash, '/'));) {
        *slash = '\0';
        TRY(make_step(whole));
        *slash++ = '/';
    }
    *path = TAKE(whole);
    return NULL;
}

struct dbgfs_error *blame_change(struct dbgfs_error *error, struct dbgfs_blob *blob)
{
    if (!error)
        error = dbgfs_blob_check(blob);
    return dbgfs_error_catch(&error, DBGFS_STALE)
               ? dbgfs_error_new(DBGFS_CORRUPT, "its source changed while it was being copied")
               : error;
}

/* Most of a core is often memory that was never used. */
static struct dbgfs_error *copy_sparse(struct extent from, int fd)
{
    return extent_pour(from, sparse_file_sink, &(struct file_position){fd, 0});
}

struct dbgfs_error *disk_copy(struct dbgfs_blob *blob, const char *path, mode_t mode,
                              struct output_file *file)
{
    struct sniffed sniffed;
    TRY(blame_change(sniff_extent(blob->extent, &sniffed), blob));
    const bool is_core = sniffed.content == CONTENT_CORE;
    TRY(output_file_start(path, is_core ? 0600 : mode, file));
    struct dbgfs_error *error = (is_core ? copy_sparse : extent_copy)(blob->extent, file->fd);
    return dbgfs_error_wrap(blame_change(error, blob), "%s", path);
}

struct dbgfs_error *disk_open(const char *path, struct dbgfs_blob **blob)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return errno == ENOENT ? dbgfs_error_new(DBGFS_ABSENT, "not there") : disk_failure(path);
    if (!S_ISREG(status.st_mode))
        return dbgfs_error_new(DBGFS_CORRUPT, "%s is in the way of a file", path);
    return source_open_path(path, blob);
}
