/* The strings and source files of a GSYM being written, each stored once. */
#pragma once

#include "base/number_map.h"
#include "format/gsym/layout.h"

struct tables {
    /* How many more bytes of names may be read. Any number of names can share one long string. */
    int64_t allowance;
    struct buffer strings;
    struct buffer files; /* As stored: the offsets of a directory and of a base name. */
    struct number_map string_by_hash;
    struct number_map string_by_pointer;
    struct number_map file_by_strings;
};

/* Fills `tables`, which starts zeroed, and gives the GSYM's numbers to all that `layout` uses. */
struct dbgfs_error *tables_fill(struct tables *tables, struct layout *layout, uint64_t input_size);
void tables_clear(struct tables *tables);

/* The offset of a name that tables_fill stored. Threads may call it at once. */
uint32_t tables_name_offset(const struct tables *tables, const char *name);
