/* Unit headers of DWARF 2 to 5. */
#pragma once

#include "format/dwarf/value.h"

enum {
    DWARF_MAX_HEADER_SIZE = 40
};

struct dwarf_unit {
    uint64_t offset; /* Of the header, in its section. */
    uint64_t end;
    struct dwarf_encoding encoding;
    /* DW_UT_*. Before DWARF 5, DW_UT_type in .debug_types and DW_UT_compile elsewhere. */
    uint8_t type;
    uint64_t abbrev_offset;
    uint64_t id;          /* A type unit's signature, or the DWO id of a DWARF 5 header. */
    uint64_t type_offset; /* Of a type unit's type, from `offset`. */
    /* The section up to `end`, at the first entry: its positions are section offsets. */
    struct cursor entries;
    /* Where the unit's string offsets start. dwarf_unit_find_strings sets it. */
    uint64_t str_offsets_base;
};

static inline bool dwarf_unit_is_type(const struct dwarf_unit *unit)
{
    return unit->type == DW_UT_type || unit->type == DW_UT_split_type;
}

/* Reads the length that starts a unit or table, which also tells the size of its offsets. */
static inline uint64_t dwarf_length_read(struct cursor *in, uint8_t *offset_size)
{
    const uint32_t length = cursor_u32(in);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    return length == UINT32_MAX ? cursor_u64(in) : length;
}

/* Reads the unit at the cursor and moves past it. `is_types` says that this is .debug_types. */
struct dbgfs_error *dwarf_unit_read(struct cursor *section, bool is_types, struct dwarf_unit *unit);

/*
 * The same for a unit of which only the start is in memory: `start` holds bytes from `offset` on,
 * of a section of `section_size`. The positions of `entries` are then those of `start`.
 */
struct dbgfs_error *dwarf_unit_peek(struct cursor start, uint64_t offset, uint64_t section_size,
                                    bool is_types, struct dwarf_unit *unit);

/* Says that the unit's entries could not be read. */
struct dbgfs_error *dwarf_unit_corrupt(const struct dwarf_unit *unit) DBGFS_NEW_ERROR;
