/* Settling what is at each address, where DWARF, symbols and units overlap or leave gaps. */
#pragma once

#include "format/gsym/unit_code.h"

/* One record of the GSYM. */
struct function {
    struct address_range range;
    const char *name; /* "" for code that only has lines. */
    const char *file; /* From the symbol table, or NULL. */
    struct unit_code *unit;
    uint32_t subprogram; /* In `unit`, if that is set. */
    uint32_t first_alias, alias_count;
    uint32_t name_offset, file_number; /* In the GSYM. */
};

/* A sequence of rows, from `range.start` on. */
struct line_run {
    struct address_range range;
    struct unit_code *unit;
    struct line_row *rows;
    size_t row_count;
};

/* Functions are in order of address and do not overlap. Nor do runs. */
struct layout {
    VECTOR(struct function) functions;
    VECTOR(const char *) aliases; /* A function's list may repeat a name, or hold its own. */
    VECTOR(struct line_run) runs;
};

/* `layout` starts zeroed. */
void layout_make(const struct image *image, const struct unit_codes *units, struct layout *layout);
void layout_clear(struct layout *layout);
