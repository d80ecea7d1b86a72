/*
 * Moving type units into a .dwo file other than the one that they were compiled into. A package
 * keeps one copy of each type, with the abbreviations, string offsets and file names of the object
 * that came first. A loose file has one table of string offsets, so the entries are written anew.
 */
#pragma once

#include "format/split/package.h"
#include "format/split/pool.h"
#include "format/split/scan.h"

/* What the type units from one other object share. */
struct origin {
    struct dwarf_abbrevs abbrevs;
    uint64_t line_offset; /* In the new file. */
};

struct adopter {
    /* The caller sets these, and zeroes the rest. */
    struct package *package;
    struct dwarf_sections *sections; /* Its string offsets are still those of the package. */
    struct dwarf_encoding encoding;
    struct scan *scan; /* Takes the signatures that adopted units refer to. */

    struct pool origin_keys;
    VECTOR(struct origin) origins;
    uint64_t origins_work;
    struct pool abbrevs; /* Without their codes, which are their numbers plus one. */
    struct pool strings; /* Entries to add to the string offsets. */
};

void adopter_clear(struct adopter *adopter);
#define AUTO_ADOPTER CLEANUP(adopter_clear)

/* Appends the type unit that `row` describes, and whose header was found at `offset`. */
struct dbgfs_error *adopt_type(struct adopter *adopter, const struct dwp_row *row, uint64_t offset);

/* Appends the abbreviations and string offsets of the adopted units. */
void adopter_finish(struct adopter *adopter);
