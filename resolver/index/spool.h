/* Holds a packed member while it is looked at: in memory if it is small, else in a draft. */
#pragma once

#include "store/cache.h"

/* Starts zeroed but for `cache`, and serves one member after another. It must stay in place. */
struct spool {
    struct cache *cache;
    struct preloaded memory;
    struct draft draft;
    uint64_t size;
    uint64_t disk_size; /* Of the draft. */
    bool is_on_disk;
};

/* `size` is a guess, or 0. */
void spool_restart(struct spool *spool, uint64_t size);
byte_sink spool_sink;
struct extent spool_contents(struct spool *spool);

/* Puts the contents in the cache, unless that has them. They are then no longer in the spool. */
struct dbgfs_error *spool_keep(struct spool *spool, const struct digest *identity);

void spool_clear(struct spool *spool);
