/* Walking the entries of units. */
#include "format/supplement/follow.h"

#include <inttypes.h>

static struct dbgfs_error *refuse(const struct merge_unit *unit, const char *what)
{
    return dbgfs_error_new(DBGFS_CORRUPT, "cannot merge the DWARF unit at 0x%" PRIx64 ": %s",
                           unit->header.offset, what);
}

/* dwz shares each table among many units, in no order, so all are read at once. */
static struct dbgfs_error *list_tables(struct merge_file *file)
{
    const struct cursor section = dwarf_section_cursor(&file->sections, DWARF_ABBREV);
    for (size_t offset = 0; offset < section.size;) {
        if (section.data[offset] == 0) {
            offset++;
            continue;
        }
        VECTOR_PUSH(&file->tables, (struct merge_table){.offset = offset});
        struct dwarf_abbrevs *abbrevs = &file->tables.items[file->tables.count - 1].abbrevs;
        TRY(dwarf_abbrevs_read(abbrevs, section, offset));
        offset += abbrevs->size;
    }
    return NULL;
}

static int table_starts_at(const void *offset, const void *table)
{
    return COMPARE(*(const uint64_t *)offset, ((const struct merge_table *)table)->offset);
}

static struct dbgfs_error *list_units(struct merge_file *file, enum dwarf_section section)
{
    for (struct cursor in = dwarf_section_cursor(&file->sections, section); cursor_left(&in);) {
        struct merge_unit unit = {.section = section};
        TRY(dwarf_unit_read(&in, section == DWARF_TYPES, &unit.header));
        if (file->tables.count > 0)
            unit.table = bsearch(&unit.header.abbrev_offset, file->tables.items, file->tables.count,
                                 sizeof *unit.table, table_starts_at);
        if (!unit.table)
            return refuse(&unit, "no abbreviation table starts where it says");
        VECTOR_PUSH(&file->units, unit);
    }
    return NULL;
}

struct dbgfs_error *merge_units_list(struct merge_file *file)
{
    TRY(list_tables(file));
    TRY(list_units(file, DWARF_INFO));
    return list_units(file, DWARF_TYPES);
}

static int unit_holds(const void *key, const void *item)
{
    const uint64_t offset = *(const uint64_t *)key;
    const struct merge_unit *unit = item;
    return unit->section != DWARF_INFO || offset < unit->header.offset ? -1
                                                                       : offset >= unit->header.end;
}

struct merge_unit *merge_unit_at(const struct merge_file *file, uint64_t offset)
{
    if (file->units.count == 0)
        return NULL;
    return bsearch(&offset, file->units.items, file->units.count, sizeof *file->units.items,
                   unit_holds);
}

struct walk {
    struct merger *merger;
    struct merge_file *file;
    struct merge_unit *unit;
};

/* The field is or will be a DW_FORM_ref_addr. */
DWARF_INLINE struct dbgfs_error *follow_reference(const struct walk *walk, struct merge_field field,
                                                  uint64_t offset)
{
    if (field.size < 4 || field.size != merge_reference_size(walk->unit->header.encoding))
        return refuse(walk->unit, "references within one file have another size in its version");
    return merger_follow(walk->merger, walk->file, field, DWARF_INFO, offset);
}

static struct dbgfs_error *follow_lines(const struct walk *walk, struct merge_field field,
                                        const struct dwarf_abbrev *abbrev, uint64_t offset)
{
    if (field.size != walk->unit->header.encoding.offset_size)
        return refuse(walk->unit, "its DW_AT_stmt_list is not an offset");
    if (walk->file->is_supplement)
        return merger_follow(walk->merger, walk->file, field, DWARF_LINE, offset);
    bool wants_no_rows = abbrev->tag == DW_TAG_partial_unit && field.section == DWARF_INFO;
    for (size_t i = 0; i < abbrev->count; i++)
        if (abbrev->specs[i].name == DW_AT_low_pc || abbrev->specs[i].name == DW_AT_ranges)
            wants_no_rows = false;
    VECTOR_PUSH(&walk->merger->line_uses, (struct merge_line_use){field, offset, wants_no_rows});
    return NULL;
}

/* Whether the value means something only beside a section that is not carried over. */
static bool needs_other_section(uint16_t form)
{
    return form == DW_FORM_sec_offset || form == DW_FORM_loclistx || form == DW_FORM_rnglistx ||
           form == DW_FORM_addrx || (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4) ||
           dwarf_form_is_string_index(form) || form == DW_FORM_ref_sig8;
}

DWARF_INLINE struct dbgfs_error *visit_attribute(const struct walk *walk, struct cursor *in,
                                                 const struct dwarf_abbrev *abbrev,
                                                 const struct dwarf_spec *spec)
{
    const struct dwarf_value value = dwarf_value_read(in, walk->unit->header.encoding, spec);
    const struct merge_field field = {walk->unit->section, value.at, in->at - value.at};
    const bool is_supplement = walk->file->is_supplement;
    if (in->failed)
        return dwarf_unit_corrupt(&walk->unit->header);
    if (spec->name == DW_AT_stmt_list)
        return follow_lines(walk, field, abbrev, value.number);
    switch (value.form) {
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_ref_sup4:
    case DW_FORM_ref_sup8:
        if (is_supplement || value.form != spec->form)
            return refuse(walk->unit, "a misplaced reference to a supplementary file");
        return follow_reference(walk, field, value.number);
    case DW_FORM_ref_addr:
        if (is_supplement)
            return follow_reference(walk, field, value.number);
        if (walk->merger->entries_move)
            merger_note_own_pointer(walk->merger, field);
        return NULL;
    case DW_FORM_ref_udata:
        if (walk->unit->gains_language && merge_reference_grows(value.number, field.size))
            byte_set_add(&walk->file->grown, field.at);
        return NULL;
    case DW_FORM_exprloc:
    case DW_FORM_block1:
    case DW_FORM_block2:
    case DW_FORM_block4:
    case DW_FORM_block:
    case DW_FORM_data4:
    case DW_FORM_data8:
    case DW_FORM_sec_offset:
    case DW_FORM_loclistx:
        if (is_supplement || !walk->merger->entries_move)
            break;
        if (spec->name == DW_AT_loclists_base)
            walk->unit->loclists_base = value.number;
        return merge_locations_walk(walk->merger, walk->unit, spec->name, value);
    case DW_FORM_GNU_strp_alt:
    case DW_FORM_strp_sup:
        if (value.form != spec->form)
            return refuse(walk->unit, "a misplaced reference to a supplementary file");
        return merger_follow_string(walk->merger, walk->file, field, value);
    case DW_FORM_strp:
    case DW_FORM_line_strp:
        return merger_follow_string(walk->merger, walk->file, field, value);
    default:
        break;
    }
    if (is_supplement && needs_other_section(value.form))
        return refuse(walk->unit, "it uses a section other than strings and lines");
    return NULL;
}

struct dbgfs_error *merge_unit_walk(struct merger *merger, struct merge_file *file,
                                    struct merge_unit *unit)
{
    const struct walk walk = {merger, file, unit};
    unit->is_reached = true;
    struct cursor in = unit->header.entries;
    for (bool is_root = true; cursor_left(&in) > 0; is_root = false) {
        const struct dwarf_abbrev *abbrev = dwarf_entry_start(&in, &unit->table->abbrevs);
        for (size_t i = 0; abbrev && i < abbrev->count; i++)
            TRY(visit_attribute(&walk, &in, abbrev, &abbrev->specs[i]));
        if (is_root && unit->gains_language)
            byte_set_add(&file->grown, in.at - 1);
    }
    return in.failed ? dwarf_unit_corrupt(&unit->header) : NULL;
}
