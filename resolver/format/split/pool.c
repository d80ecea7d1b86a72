#include "format/split/pool.h"

#include <string.h>
#include <xxhash.h>

enum {
    FIRST_SLOTS = 64
};

void pool_clear(struct pool *pool)
{
    buffer_clear(&pool->bytes);
    free(pool->ends.items);
    free(pool->slots);
    *pool = (struct pool){0};
}

uint32_t pool_hash(const void *bytes, size_t size)
{
    return (uint32_t)XXH3_64bits(bytes, size);
}

static void grow(struct pool *pool)
{
    const size_t count = pool->slots ? 2 * pool->slot_count : FIRST_SLOTS;
    struct pool_slot *slots = memory_zeroed(count, sizeof *slots);
    for (size_t i = 0; pool->slots && i < pool->slot_count; i++) {
        if (pool->slots[i].entry == 0)
            continue;
        size_t at = pool->slots[i].hash & (count - 1);
        while (slots[at].entry != 0)
            at = (at + 1) & (count - 1);
        slots[at] = pool->slots[i];
    }
    free(pool->slots);
    pool->slots = slots;
    pool->slot_count = count;
}

/* The slot that holds these bytes, or the free one where they belong. */
static struct pool_slot *find(const struct pool *pool, const void *bytes, size_t size,
                              uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct pool_slot *slot = &pool->slots[at & (pool->slot_count - 1)];
        if (slot->entry == 0)
            return slot;
        if (slot->hash != hash)
            continue;
        const size_t offset = pool_offset(pool, slot->entry - 1);
        if (pool_offset(pool, slot->entry) - offset == size &&
            memcmp(pool->bytes.items + offset, bytes, size) == 0)
            return slot;
    }
}

size_t pool_add_hashed(struct pool *pool, const void *bytes, size_t size, uint32_t hash)
{
    if (3 * pool->ends.count >= 2 * pool->slot_count)
        grow(pool);
    struct pool_slot *slot = find(pool, bytes, size, hash);
    if (slot->entry == 0) {
        buffer_append(&pool->bytes, bytes, size);
        VECTOR_PUSH(&pool->ends, pool->bytes.count);
        *slot = (struct pool_slot){hash, (uint32_t)pool->ends.count};
    }
    return slot->entry - 1;
}

size_t pool_add(struct pool *pool, const void *bytes, size_t size)
{
    return pool_add_hashed(pool, bytes, size, pool_hash(bytes, size));
}

bool pool_add_number(struct pool *pool, uint64_t number)
{
    const size_t count = pool->ends.count;
    return pool_add(pool, &number, sizeof number) == count;
}

bool pool_has_number(const struct pool *pool, uint64_t number)
{
    return pool->slots &&
           find(pool, &number, sizeof number, pool_hash(&number, sizeof number))->entry != 0;
}
