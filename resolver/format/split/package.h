/* An open package, for one thread at a time. */
#pragma once

#include "format/split/root.h"

/* A type unit, by the object that it came from and its place in the package. */
struct package_type {
    uint32_t abbrev_offset;
    uint32_t offset;
    uint64_t signature;
};

struct package {
    struct root_reader reader;
    struct dwp_index units;
    struct dwp_index types;
    VECTOR(struct package_type) origins; /* Sorted. Filled by the first cut. */
    /* Damage here spoils only the units that need type units. */
    struct dbgfs_error *types_error;
};

/* Close `package`, which starts zeroed, either way. */
struct dbgfs_error *package_open(const struct elf *elf, struct package *package);
void package_close(struct package *package);
#define AUTO_PACKAGE CLEANUP(package_close)

/* The section that holds the unit of a row. */
static inline enum dwarf_section package_unit_section(const struct dwp_row *row)
{
    return row->parts[DWARF_TYPES].size > 0 ? DWARF_TYPES : DWARF_INFO;
}

/*
 * Finds the unit of a row, and checks its ID, size and parts against the row. If the offset wrapped
 * at 4 GiB, it finds the unit all the same. The first entry is read for a compile unit only.
 */
struct dbgfs_error *package_locate(struct package *package, const struct dwp_row *row, bool is_type,
                                   struct root *root);

/* Appends a row's part of a section to `bytes`. */
struct dbgfs_error *package_load_part(struct package *package, const struct dwp_row *row,
                                      enum dwarf_section section, struct buffer *bytes);
