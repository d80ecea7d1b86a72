#include "format/core/link_map.h"

enum {
    MAX_NAMESPACES = 16,
    MAX_DYNAMIC_SIZE = 64 << 10,
};

/* The words of struct r_debug and struct link_map in <link.h>. */
enum {
    DEBUG_VERSION,
    DEBUG_MAP,
    DEBUG_NEXT = 5, /* From version 2 on. */
};
enum {
    LINK_BIAS,
    LINK_NAME,
    LINK_DYNAMIC,
    LINK_NEXT,
    LINK_PREVIOUS,
    LINK_WORDS,
};

/* Stops at an entry that does not point back, which also rules out a cycle. */
static struct dbgfs_error *read_links(const struct core_memory *memory, uint64_t address,
                                      struct link_map *map)
{
    for (uint64_t previous = 0; address && map->count < MAX_MODULES;) {
        uint64_t words[LINK_WORDS];
        bool found = false;
        TRY(core_memory_words(memory, address, words, LINK_WORDS, &found));
        if (!found || words[LINK_PREVIOUS] != previous)
            break;
        struct link link = {.bias = words[LINK_BIAS], .dynamic = words[LINK_DYNAMIC]};
        TRY(core_memory_path(memory, words[LINK_NAME], &link.name));
        VECTOR_PUSH(map, link);
        previous = address;
        address = words[LINK_NEXT];
    }
    return NULL;
}

/* Believes a DT_DEBUG entry only if the map's first dynamic section is the one that holds it. */
static struct dbgfs_error *follow(const struct core_memory *memory, uint64_t entry, uint64_t debug,
                                  struct link_map *map)
{
    const struct elf *elf = memory->elf;
    for (size_t i = 0; debug && i < MAX_NAMESPACES; i++) {
        uint64_t words[DEBUG_NEXT + 1];
        uint64_t first[LINK_WORDS];
        bool found = false;
        TRY(core_memory_words(memory, debug, words, COUNT_OF(words), &found));
        const bool in_high_half = elf->word_size == 8 && elf->order == ORDER_BIG;
        const uint32_t version = (uint32_t)(words[DEBUG_VERSION] >> (in_high_half ? 32 : 0));
        if (version != 1 && version != 2)
            break;
        TRY(core_memory_words(memory, words[DEBUG_MAP], first, LINK_WORDS, &found));
        if (i == 0 && (!found || entry - first[LINK_DYNAMIC] > MAX_DYNAMIC_SIZE))
            break;
        TRY(read_links(memory, words[DEBUG_MAP], map));
        debug = version == 2 ? words[DEBUG_NEXT] : 0;
    }
    return NULL;
}

struct dbgfs_error *link_map_search(const struct core_memory *memory, uint64_t address,
                                    uint64_t size, struct link_map *map)
{
    const size_t word = memory->elf->word_size;
    const struct extent extent = core_memory_at(memory, address, map->count == 0 ? size : 0);
    AUTO_BUFFER struct buffer bytes = {0};
    TRY(extent_load(extent, 0, extent.size, &bytes));
    struct cursor in = cursor_over_buffer(&bytes, memory->elf->order);
    for (uint64_t previous = DT_NULL; map->count == 0 && cursor_left(&in) > 0;) {
        const uint64_t value = cursor_number(&in, word);
        if (previous == DT_DEBUG)
            TRY(follow(memory, address + in.at, value, map));
        previous = value;
    }
    return NULL;
}

void link_map_clear(struct link_map *map)
{
    VECTOR_EACH(link, map)
        free(link->name);
    free(map->items);
}
