/* A blob is bytes with a size: a file, a range of one, or bytes decoded as they are read. */
#pragma once

#include "base/digest.h"

#include <stdatomic.h>
#include <sys/stat.h>

/* Any number of threads may share one. The cache never removes a file while a blob holds it. */
struct dbgfs_blob {
    struct extent extent;
    struct digest identity; /* Equal identities have equal bytes. */

    /* The rest is private. */
    atomic_size_t holders;
    struct dbgfs_blob *parent;
    pthread_mutex_t lock;
    void *contents; /* What a reader of containers has parsed, for the next reader. */
    void (*destroy_contents)(void *contents);
    struct reader *reader; /* Owned. */
    int fd;
    bool is_source;
    pthread_mutex_t check_lock;
    struct stat opened;
    char *path;
};

/* These take over `fd`, which must be a regular file, also when they fail. */
struct dbgfs_error *dbgfs_blob_of_source(int fd, struct dbgfs_blob **blob);
/* Quicker, where the path that it was opened by is known. */
struct dbgfs_error *dbgfs_blob_of_path(int fd, const char *path, struct dbgfs_blob **blob);
struct dbgfs_blob *dbgfs_blob_of_cached(int fd, uint64_t size, struct digest identity);

/* Bytes that come from `parent`, which is held meanwhile and may be NULL. */
struct dbgfs_blob *dbgfs_blob_within(struct dbgfs_blob *parent, struct extent extent,
                                     struct digest identity);

/* Takes over `reader`. */
struct dbgfs_blob *dbgfs_blob_of_reader(struct reader *reader, uint64_t size,
                                        struct digest identity);

struct dbgfs_blob *dbgfs_blob_hold(struct dbgfs_blob *blob);
void dbgfs_blob_release(struct dbgfs_blob *blob);
DEFINE_AUTO(struct dbgfs_blob, dbgfs_blob_release)
#define AUTO_BLOB AUTO(dbgfs_blob_release)

/* DBGFS_STALE if the bytes are in a source file that has changed. Call it after reading. */
struct dbgfs_error *dbgfs_blob_check(struct dbgfs_blob *blob);

/* Whether the bytes are plainly in a file of the cache, and so cannot change. */
bool dbgfs_blob_is_cached(const struct dbgfs_blob *blob);

/* Names one version of one file on disk. */
struct digest dbgfs_file_version(const struct stat *status);
