/* What only a bucket can do. `remote` must be one: see remote_is_bucket. */
#pragma once

#include "net/remote.h"

struct s3_entry {
    const char *path; /* Relative to the remote. */
    bool directory;   /* Then the path ends with a slash, and there is no `info`. */
    struct remote_info info;
};

typedef struct dbgfs_error *s3_visitor(void *context, const struct s3_entry *entry);

/*
 * Visits what is in `directory`, which is "" or ends with a slash: every object below it if
 * `recursive`, else its own objects and directories. A visitor's error ends the listing.
 * DBGFS_ABSENT says that listing is not allowed.
 */
struct dbgfs_error *s3_list(struct remote *remote, const char *directory, bool recursive,
                            struct net_watch *watch, s3_visitor *visit, void *context);

/* What the `checksum` of an object is once s3_put has written `content` to it. */
struct dbgfs_error *s3_checksum(struct extent content, struct dbgfs_id_text *checksum);

/*
 * Writes an object, which appears whole or not at all. Past 16 MiB it goes in parallel parts,
 * which are discarded after a failure; a cancelled call waits for that request. Any number of jobs
 * may write the same bytes to one path.
 *
 * Unless `expected` is NULL, it fails with DBGFS_STALE if the object's version is not that one,
 * where "" stands for no object.
 */
struct dbgfs_error *s3_put(struct remote *remote, const char *path, const char *expected,
                           struct extent content, struct net_watch *watch);
