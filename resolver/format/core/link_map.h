/* The dynamic linker's list of what it loaded, in a core's memory. */
#pragma once

#include "format/core/image.h"

enum {
    MAX_MODULES = 16384
};

struct link {
    uint64_t bias;
    uint64_t dynamic;
    char *name;
};

/* The program comes first. */
struct link_map {
    VECTOR_FIELDS(struct link);
};

/*
 * Looks for a DT_DEBUG entry that leads to a link map in `size` bytes at `address`: a dynamic
 * section, or data that may hold one. Does nothing unless `map` is empty.
 */
struct dbgfs_error *link_map_search(const struct core_memory *memory, uint64_t address,
                                    uint64_t size, struct link_map *map);
void link_map_clear(struct link_map *map);
