#include "dbgfs/blob.h"

#include "base/tree.h"

struct digest dbgfs_file_version(const struct stat *status)
{
    const uint64_t facts[] = {
        status->st_dev,
        status->st_ino,
        (uint64_t)status->st_size,
        (uint64_t)status->st_mtim.tv_sec,
        (uint64_t)status->st_mtim.tv_nsec,
        (uint64_t)status->st_ctim.tv_sec,
        (uint64_t)status->st_ctim.tv_nsec,
    };
    struct hasher hasher = hasher_start();
    hasher_add(&hasher, facts, sizeof facts);
    return hasher_finish(&hasher);
}

struct dbgfs_blob *dbgfs_blob_within(struct dbgfs_blob *parent, struct extent extent,
                                     struct digest identity)
{
    struct dbgfs_blob *blob = NEW(struct dbgfs_blob);
    blob->extent = extent;
    blob->identity = identity;
    blob->holders = 1;
    blob->parent = parent ? dbgfs_blob_hold(parent) : NULL;
    blob->fd = -1;
    return blob;
}

struct dbgfs_blob *dbgfs_blob_of_cached(int fd, uint64_t size, struct digest identity)
{
    struct dbgfs_blob *blob =
        dbgfs_blob_within(NULL, (struct extent){.fd = fd, .size = size}, identity);
    blob->fd = fd;
    return blob;
}

struct dbgfs_error *dbgfs_blob_of_path(int fd, const char *path, struct dbgfs_blob **blob)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(fd);
        return dbgfs_error_new(DBGFS_STALE, "not a regular file");
    }
    *blob = dbgfs_blob_of_cached(fd, (uint64_t)status.st_size, dbgfs_file_version(&status));
    (*blob)->is_source = true;
    (*blob)->opened = status;
    (*blob)->path = path ? text_copy(path) : NULL;
    return NULL;
}

struct dbgfs_error *dbgfs_blob_of_source(int fd, struct dbgfs_blob **blob)
{
    AUTO_FREE char *path = descriptor_path(fd);
    return dbgfs_blob_of_path(fd, path, blob);
}

struct dbgfs_blob *dbgfs_blob_of_reader(struct reader *reader, uint64_t size,
                                        struct digest identity)
{
    const struct extent extent = {.fd = -1, .size = size, .reader = reader};
    struct dbgfs_blob *blob = dbgfs_blob_within(NULL, extent, identity);
    blob->reader = reader;
    return blob;
}

struct dbgfs_blob *dbgfs_blob_hold(struct dbgfs_blob *blob)
{
    blob->holders++;
    return blob;
}

void dbgfs_blob_release(struct dbgfs_blob *blob)
{
    while (blob && --blob->holders == 0) {
        struct dbgfs_blob *parent = blob->parent;
        if (blob->contents)
            blob->destroy_contents(blob->contents);
        if (blob->reader)
            blob->reader->destroy(blob->reader);
        file_close(&blob->fd);
        free(blob->path);
        free(blob);
        blob = parent;
    }
}

static bool same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

static bool has_moved(struct dbgfs_blob *blob, const struct stat *now)
{
    AUTO_FREE char *before = blob->path;
    blob->path = descriptor_path(blob->fd);
    struct stat there;
    return before && blob->path && !text_equal(before, blob->path) &&
           (stat(before, &there) != 0 || there.st_ino != now->st_ino ||
            there.st_dev != now->st_dev);
}

/* A new ctime alone means new bytes under a restored mtime, unless something else explains it. */
static bool is_explained(struct dbgfs_blob *blob, const struct stat *now)
{
    return has_moved(blob, now) || now->st_nlink != blob->opened.st_nlink ||
           now->st_mode != blob->opened.st_mode || now->st_uid != blob->opened.st_uid ||
           now->st_gid != blob->opened.st_gid;
}

struct dbgfs_error *dbgfs_blob_check(struct dbgfs_blob *blob)
{
    while (blob->parent)
        blob = blob->parent;
    if (!blob->is_source)
        return NULL;
    LOCK(&blob->check_lock);
    struct stat now;
    if (fstat(blob->fd, &now) != 0 || now.st_size != blob->opened.st_size ||
        !same_time(now.st_mtim, blob->opened.st_mtim) ||
        !(same_time(now.st_ctim, blob->opened.st_ctim) || is_explained(blob, &now)))
        return dbgfs_error_new(DBGFS_STALE, "changed while it was being read");
    blob->opened = now;
    return NULL;
}

bool dbgfs_blob_is_cached(const struct dbgfs_blob *blob)
{
    while (blob->parent && !blob->extent.reader)
        blob = blob->parent;
    return !blob->extent.reader && !blob->is_source;
}
