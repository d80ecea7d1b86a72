/*
 * Abbreviation tables, and the entries that they describe. A walk over a unit:
 *
 *     TRY(dwarf_abbrevs_read(&table, abbrev_section, unit.abbrev_offset));
 *     for (struct cursor in = unit.entries; cursor_left(&in) > 0;) {
 *         const struct dwarf_abbrev *abbrev = dwarf_entry_start(&in, &table);
 *         for (size_t i = 0; abbrev && i < abbrev->count; i++)
 *             use(dwarf_value_read(&in, unit.encoding, &abbrev->specs[i]));
 *     }
 *
 * and then a check of `in.failed`. Several threads may share a table that none of them rereads.
 */
#pragma once

#include "format/dwarf/value.h"

struct dwarf_abbrev {
    uint64_t code;
    const struct dwarf_spec *specs;
    uint16_t count;
    uint16_t tag;
    bool has_children;
    /* If so, the attributes take this many bytes, offsets and addresses. */
    bool is_fixed;
    uint16_t fixed_bytes, fixed_offsets, fixed_addresses;
};

/* A zeroed table is empty. */
struct dwarf_abbrevs {
    VECTOR_FIELDS(struct dwarf_abbrev); /* In order of code. */
    VECTOR(struct dwarf_spec) specs;
    const uint8_t *start; /* Of the table in its section. */
    size_t size;          /* Of the table as stored. */
};

/*
 * Replaces `table` by the one at `offset`, reusing its memory. It does nothing if `table` was read
 * from that very address, so clear it before the section's memory is freed or used again.
 */
struct dbgfs_error *dwarf_abbrevs_read(struct dwarf_abbrevs *table, struct cursor section,
                                       uint64_t offset);
void dwarf_abbrevs_clear(struct dwarf_abbrevs *table);
#define AUTO_DWARF_ABBREVS CLEANUP(dwarf_abbrevs_clear)

/* Like dwarf_abbrevs_read, but stops after `code`: enough for a unit's first entry. */
struct dbgfs_error *dwarf_abbrevs_read_until(struct dwarf_abbrevs *table, struct cursor section,
                                             uint64_t offset, uint64_t code);

/* The slow half of dwarf_abbrevs_find. */
const struct dwarf_abbrev *dwarf_abbrevs_search(const struct dwarf_abbrevs *table, uint64_t code);

/* NULL if there is none. */
DWARF_INLINE const struct dwarf_abbrev *dwarf_abbrevs_find(const struct dwarf_abbrevs *table,
                                                           uint64_t code)
{
    if (__builtin_expect(code - 1 < table->count && table->items[code - 1].code == code, 1))
        return &table->items[code - 1];
    return dwarf_abbrevs_search(table, code);
}

/* Reads an entry's code. NULL ends a list of children; an unknown code fails the cursor too. */
DWARF_INLINE const struct dwarf_abbrev *dwarf_entry_start(struct cursor *in,
                                                          const struct dwarf_abbrevs *table)
{
    const uint64_t code = dwarf_uleb(in);
    if (code == 0)
        return NULL;
    const struct dwarf_abbrev *abbrev = dwarf_abbrevs_find(table, code);
    if (!abbrev)
        cursor_fail(in);
    return abbrev;
}

/* Moves past all the attributes of an entry, but not its children. */
DWARF_INLINE void dwarf_entry_skip(struct cursor *in, struct dwarf_encoding encoding,
                                   const struct dwarf_abbrev *abbrev)
{
    if (abbrev->is_fixed) {
        cursor_take(in, abbrev->fixed_bytes + (size_t)abbrev->fixed_offsets * encoding.offset_size +
                            (size_t)abbrev->fixed_addresses * encoding.address_size);
        return;
    }
    for (size_t i = 0; i < abbrev->count; i++)
        dwarf_value_read(in, encoding, &abbrev->specs[i]);
}
