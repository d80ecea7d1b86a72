#include "base/number_map.h"

#include "base/memory.h"

static void grow(struct number_map *map)
{
    const struct number_map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->slots = memory_zeroed(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value != 0)
            *number_map_probe(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

void number_map_set(struct number_map *map, uint64_t key, uint64_t value)
{
    if (2 * map->count >= map->capacity)
        grow(map);
    struct number_slot *slot = number_map_probe(map, key);
    map->count += slot->value == 0;
    *slot = (struct number_slot){key, value};
}

void number_map_clear(struct number_map *map)
{
    free(map->slots);
    *map = (struct number_map){0};
}
