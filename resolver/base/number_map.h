/* A hash table from numbers to non-zero numbers. A zeroed map is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct number_slot {
    uint64_t key;
    uint64_t value;
};

struct number_map {
    struct number_slot *slots;
    size_t capacity; /* 0 or a power of two. */
    size_t count;
};

/* Where the search for `key` starts. The map must have slots. */
static inline size_t number_map_home(const struct number_map *map, uint64_t key)
{
    /* The table's address is a seed that no input can know, so no input can choose collisions. */
    const uint64_t hash = (key ^ (uintptr_t)map->slots) * UINT64_C(0x9e3779b97f4a7c15);
    return ((hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (map->capacity - 1);
}

/* The slot that holds `key`, or the free one where it belongs. The map must have slots. */
static inline struct number_slot *number_map_probe(const struct number_map *map, uint64_t key)
{
    for (size_t i = number_map_home(map, key);; i = (i + 1) & (map->capacity - 1))
        if (map->slots[i].key == key || map->slots[i].value == 0)
            return &map->slots[i];
}

static inline void number_map_prefetch(const struct number_map *map, uint64_t key)
{
    if (map->slots)
        __builtin_prefetch(&map->slots[number_map_home(map, key)]);
}

/* 0 if `key` is absent. */
static inline uint64_t number_map_get(const struct number_map *map, uint64_t key)
{
    return map->slots ? number_map_probe(map, key)->value : 0;
}

void number_map_set(struct number_map *map, uint64_t key, uint64_t value);
void number_map_clear(struct number_map *map);
