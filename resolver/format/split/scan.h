/* Checking that a split unit is sound and can be moved, and finding the types that it needs. */
#pragma once

#include "format/dwarf/sections.h"

/* Whether an error is about one input, so that work on the others can go on. */
static inline bool is_input_fault(const struct dbgfs_error *error)
{
    return error->code == DBGFS_ABSENT || dbgfs_error_is_damage(error);
}

/* Adds `size` to `*work`, and refuses a section whose parts are being read over and over. */
struct dbgfs_error *scan_count_work(uint64_t *work, uint64_t size, uint64_t section_size);

/* Finds the table of a split unit's string offsets: `*entries` is at the first, and ends it. */
struct dbgfs_error *scan_string_offsets(const struct dwarf_sections *sections,
                                        struct dwarf_encoding encoding, struct cursor *entries);

/* For the units of one object. It starts zeroed. */
struct scan {
    struct dwarf_abbrevs abbrevs;
    uint64_t abbrevs_work;
    VECTOR(uint64_t) signatures; /* Of every reference to a type unit so far. */
};

void scan_clear(struct scan *scan);
#define AUTO_SCAN CLEANUP(scan_clear)

/* Walks a unit whose abbreviations and string offsets are in `sections`. Sets a DWARF 4 id. */
struct dbgfs_error *scan_unit(struct scan *scan, const struct dwarf_sections *sections,
                              struct dwarf_unit *unit);

/* An error for a form that points outside its unit in a way that an index cannot follow. */
static inline struct dbgfs_error *scan_check_form(uint16_t form)
{
    if (form == DW_FORM_ref_addr)
        return dbgfs_error_new(DBGFS_LIMIT,
                               "a unit refers into another, which works only in a loose file");
    if (form == DW_FORM_strp || form == DW_FORM_line_strp)
        return dbgfs_error_new(DBGFS_LIMIT,
                               "a unit has strings by offset, which work only in a loose file");
    return NULL;
}
