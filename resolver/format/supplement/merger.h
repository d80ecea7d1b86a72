/*
 * The state of one merge, shared by the files of this directory.
 *
 * A merge works like a linker that collects garbage. It walks the debug file, notes each field
 * that points into the supplementary file, and walks whatever those reach in turn. The bytes that
 * were reached go after the debug file's own, section by section, and the fields are adjusted.
 *
 * Entries keep their sizes, except in the partial units that gain a language (languages.c). Only
 * if the debug file has such units do its own entries move, and its expressions need reading.
 */
#pragma once

#include "format/dwarf/sections.h"
#include "format/supplement/byte_set.h"

struct merge_table {
    struct dwarf_abbrevs abbrevs;
    size_t offset;
    /* As it is, and with a language for partial units. */
    bool is_written[2];
    size_t new_offset[2];
};

/* Which units import a unit, directly or not. It only ever rises. */
enum merge_importers {
    IMPORTERS_NONE,
    IMPORTERS_ONLY_CXX,
    IMPORTERS_OTHER,
};

struct merge_unit {
    struct dwarf_unit header;
    enum dwarf_section section;
    struct merge_table *table;
    enum merge_importers importers;
    bool gains_language;
    bool is_reached;
    uint64_t loclists_base;
};

/* A place that holds an offset. */
struct merge_field {
    enum dwarf_section section;
    size_t at;
    size_t size; /* 4 or 8. */
};

struct merge_file {
    struct dwarf_sections sections;
    bool is_supplement;
    VECTOR(struct merge_table) tables; /* In order of offset. */
    VECTOR(struct merge_unit) units;   /* Those of .debug_info in order, then .debug_types. */
    /* Fields that point into the supplementary file, by their own section and their target's. */
    struct byte_set pointers[DWARF_SECTION_COUNT][DWARF_SECTION_COUNT];
    struct byte_set grown; /* Bytes of .debug_info that a new byte will follow. */
};

/* A DW_AT_stmt_list of the debug file. */
struct merge_line_use {
    struct merge_field field;
    uint64_t offset;
    bool wants_no_rows;
};

/* A unit, line table or macro list of the supplementary file. */
struct merge_part {
    enum dwarf_section section;
    size_t offset;
};

struct merger {
    struct merge_file debug, supplement;
    struct byte_set kept[DWARF_SECTION_COUNT]; /* Bytes of the supplementary file. */
    size_t base[DWARF_SECTION_COUNT];          /* Where they go. */
    VECTOR(struct merge_part) pending;         /* Reached, but not walked yet. */
    VECTOR(struct merge_line_use) line_uses;

    bool entries_move; /* The debug file's own. Only then are these two filled. */
    struct byte_set own_pointers[DWARF_SECTION_COUNT];   /* Fields that point at those entries. */
    struct byte_set seen_locations[DWARF_SECTION_COUNT]; /* Items of location lists. */
};

/* The size of a DW_FORM_ref_addr. */
static inline size_t merge_reference_size(struct dwarf_encoding encoding)
{
    return encoding.version == 2 ? encoding.address_size : encoding.offset_size;
}

/* The size of the length that starts a unit. */
static inline size_t merge_length_size(struct dwarf_encoding encoding)
{
    return encoding.offset_size == 8 ? 12 : 4;
}

/*
 * Whether a DW_FORM_ref_udata of `size` bytes gets one more when its unit grows. At most one byte
 * is added for each that there is, so the offset at most doubles.
 */
static inline bool merge_reference_grows(uint64_t offset, size_t size)
{
    return size < 5 && offset >> (7 * size - 1) != 0;
}

static inline void merge_field_store(struct merge_file *file, struct merge_field field,
                                     uint64_t offset)
{
    number_store(file->sections.bytes[field.section].items + field.at, offset, field.size,
                 file->sections.order);
}

/* reach.c */

/* Takes the string, unit or table at `offset` of the supplementary file's `target`. */
struct dbgfs_error *merger_keep(struct merger *merger, enum dwarf_section target, uint64_t offset);
/* Walks all that the debug file reaches. */
struct dbgfs_error *merger_reach(struct merger *merger);

/* join.c */

/* Adjusts the fields, and appends what was reached to the debug file's sections. */
struct dbgfs_error *merger_join(struct merger *merger);
/* After that, where an offset in the file's .debug_info has gone. */
size_t merger_place(const struct merger *merger, const struct merge_file *file, size_t offset);

/* languages.c */

/* Sets `gains_language` in units, and `entries_move`. */
void merge_languages_choose(struct merger *merger);

/* locations.c */

/* Notes the pointers to entries in an attribute's expression or location list, if it has one. */
struct dbgfs_error *merge_locations_walk(struct merger *merger, const struct merge_unit *unit,
                                         uint16_t name, struct dwarf_value value);
/* Notes the pointers to units in .debug_aranges. */
struct dbgfs_error *merge_aranges_walk(struct merger *merger);

/* units.c */

/* Lists the file's abbreviation tables and units. */
struct dbgfs_error *merge_units_list(struct merge_file *file);
/* The unit of .debug_info that holds `offset`, or NULL. */
struct merge_unit *merge_unit_at(const struct merge_file *file, uint64_t offset);
struct dbgfs_error *merge_unit_walk(struct merger *merger, struct merge_file *file,
                                    struct merge_unit *unit);

/* abbrevs.c */

/* Gives the debug file new abbreviations, for all units that were reached. */
void merge_abbrevs_rewrite(struct merger *merger);

/* lines.c and macros.c. The walks start at the cursor, and move it past the table or list. */

struct dbgfs_error *merge_lines_walk(struct merger *merger, struct merge_file *file,
                                     struct cursor *in);
/* Walks each table in `line_uses` once. */
struct dbgfs_error *merge_lines_walk_used(struct merger *merger);
/* After merger_join, points the uses that want no rows at copies without them. */
void merge_lines_copy_headers(struct merger *merger);
struct dbgfs_error *merge_macros_walk(struct merger *merger, struct merge_file *file,
                                      struct cursor *in);

/* gdb_index.c */

/* Adds the new units to a .gdb_index. False if it cannot be made right. */
bool merge_gdb_index(const struct merger *merger, struct buffer *index);
