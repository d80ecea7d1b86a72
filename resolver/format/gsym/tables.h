/* The strings and source files of a GSYM being written, each stored once. */
#pragma once

#include "format/gsym/layout.h"
#include "format/gsym/number_map.h"

struct tables {
    struct buffer strings;
    struct buffer files; /* As stored: the offsets of a directory and of a base name. */
    struct number_map string_by_hash;
    struct number_map string_by_pointer;
    struct number_map file_by_strings;
};

/* Fills `tables`, which starts zeroed, and gives the GSYM's numbers to all that `layout` uses. */
void tables_fill(struct tables *tables, struct layout *layout);
void tables_clear(struct tables *tables);

/* The offset of a name that tables_fill stored. Threads may call it at once. */
uint32_t tables_name_offset(const struct tables *tables, const char *name);
