/* The inside of a resolver, for its parts. */
#pragma once

#include "dbgfs/resolver.h"
#include "index/spread.h"
#include "source/transfers.h"
#include "source/unit_owners.h"
#include "store/cache.h"
#include "store/catalog.h"
#include "store/claims.h"
#include "store/recent.h"

struct source;

struct dbgfs_resolver {
    const struct dbgfs_options *options;
    struct cache *cache;
    struct catalog *catalog;
    struct claims claims;
    struct recent recent;
    struct early_member early;
    struct net *net;
    struct transfers transfers;
    struct unit_owners unit_owners;
    VECTOR(struct source *) sources;
    struct source *nearby; /* Files that the user's programs point to. */
    int covered;           /* The directory under the mount point, or -1. */

    atomic_uint changes; /* Rises whenever a query of the catalog may give more than before. */
    _Atomic uint64_t unpacked_bytes;

    pthread_mutex_t lock;
    void *reported; /* A tsearch tree of messages. */
};

/* Passes a message to the user's `report`, unless it was passed before. */
void resolver_report(struct dbgfs_resolver *resolver, const char *message);

/* Records and reports a problem with a file. With `reject`, the file is never found again. */
struct dbgfs_error *resolver_blame(struct dbgfs_resolver *resolver, const struct dbgfs_file *file,
                                   const char *problem, bool reject);
