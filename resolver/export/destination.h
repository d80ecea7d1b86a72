/* Where a store is written: a directory, or a prefix in a bucket. Any thread may call. */
#pragma once

#include "dbgfs/blob.h"
#include "net/remote.h"

/* Starts zeroed. */
struct destination {
    char *directory;
    struct remote *bucket;
    const atomic_bool *cancel;
};

/* `place` is a path or an s3:// URL. Close `destination` either way. */
struct dbgfs_error *destination_open(struct net *net, const char *place, const atomic_bool *cancel,
                                     struct destination *destination);
void destination_close(struct destination *destination);

/* What is at a path at one moment. Starts zeroed. */
struct holding {
    struct dbgfs_blob *blob; /* NULL if nothing is. */
    struct remote_info info;
};

struct dbgfs_error *destination_get(const struct destination *destination, const char *name,
                                    struct holding *holding);
void holding_clear(struct holding *holding);
#define AUTO_HOLDING CLEANUP(holding_clear)

/* Whether it is a file with these bytes. An object that dbgfs wrote is not downloaded for that. */
struct dbgfs_error *holding_equals(const struct holding *holding, struct extent contents,
                                   bool *is_equal);

/*
 * The file appears whole or not at all. DBGFS_STALE if `before` is no longer what is there. `watch`
 * follows an upload.
 */
struct dbgfs_error *destination_put(const struct destination *destination, const char *name,
                                    const struct holding *before, struct dbgfs_blob *blob,
                                    struct net_watch *watch);
