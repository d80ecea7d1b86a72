/* A set of byte strings, stored end to end in the order that they were first added. */
#pragma once

#include "base/file.h"

struct pool_slot {
    uint32_t hash;
    uint32_t entry; /* Plus one; 0 if free. */
};

/* A zeroed pool is empty. */
struct pool {
    struct buffer bytes;
    VECTOR(size_t) ends; /* Of each entry in `bytes`. */
    struct pool_slot *slots;
    size_t slot_count;
};

void pool_clear(struct pool *pool);
#define AUTO_POOL CLEANUP(pool_clear)

uint32_t pool_hash(const void *bytes, size_t size);

/* These return the number of the entry. A new entry gets the next. */
size_t pool_add(struct pool *pool, const void *bytes, size_t size);
size_t pool_add_hashed(struct pool *pool, const void *bytes, size_t size, uint32_t hash);

static inline size_t pool_offset(const struct pool *pool, size_t entry)
{
    return entry > 0 ? pool->ends.items[entry - 1] : 0;
}

/* A pool as a set of numbers. Adding says whether the number was new. */
bool pool_add_number(struct pool *pool, uint64_t number);
bool pool_has_number(const struct pool *pool, uint64_t number);
