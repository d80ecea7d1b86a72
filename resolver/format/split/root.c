#include "format/split/root.h"

#include "base/text.h"
#include "format/split/scan.h"

#include <sys/param.h>

enum {
    FIRST_TRY = 512 /* Bytes; more are read if an entry or its abbreviation needs them. */
};

struct dbgfs_error *root_reader_open(const struct elf *elf, bool is_dwo, struct root_reader *reader)
{
    *reader = (struct root_reader){.elf = elf};
    VECTOR_EACH(section, &elf->sections) {
        const enum dwarf_section kind = dwarf_section_named(section->name, is_dwo);
        /* In an object file, groups hold type units. */
        if (kind != DWARF_SECTION_COUNT && !reader->windows[kind].section &&
            elf_section_has_bytes(section) && !(section->flags & SHF_GROUP))
            TRY(window_open(elf, section, &reader->windows[kind]));
    }
    return NULL;
}

void root_reader_close(struct root_reader *reader)
{
    for (size_t i = 0; i < DWARF_SECTION_COUNT; i++) {
        window_close(&reader->windows[i]);
        free(reader->relocations[i].items);
    }
    dwarf_abbrevs_clear(&reader->abbrevs);
    *reader = (struct root_reader){0};
}

static size_t section_number(const struct root_reader *reader, enum dwarf_section section)
{
    return (size_t)(reader->windows[section].section - reader->elf->sections.items);
}

static struct dbgfs_error *relocate(const struct root_reader *reader, const struct root *root,
                                    enum dwarf_section section, uint64_t offset, uint64_t *number,
                                    struct offset_field *field)
{
    *field = (struct offset_field){section_number(reader, section), offset,
                                   root->unit.encoding.offset_size, 0};
    return relocations_apply(reader->elf, &reader->relocations[section], field, number);
}

struct dbgfs_error *root_read_header(struct root_reader *reader, enum dwarf_section section,
                                     uint64_t offset, struct root *root)
{
    *root = (struct root){0};
    struct window *window = &reader->windows[section];
    struct cursor start;
    TRY(window_read(window, offset, DWARF_MAX_HEADER_SIZE, &start));
    TRY(dwarf_unit_peek(start, offset, window->contents.size, section == DWARF_TYPES, &root->unit));
    root->has_id = root->unit.type != DW_UT_compile && root->unit.type != DW_UT_partial;
    return NULL;
}

static struct dbgfs_error *find_abbrev(struct root_reader *reader, uint64_t offset, uint64_t code)
{
    if (offset == reader->abbrevs_offset && dwarf_abbrevs_find(&reader->abbrevs, code))
        return NULL;
    reader->abbrevs_offset = offset;
    struct window *window = &reader->windows[DWARF_ABBREV];
    for (uint64_t size = FIRST_TRY;; size *= 8) {
        struct cursor bytes;
        TRY(window_read(window, offset, size, &bytes));
        struct dbgfs_error *error = dwarf_abbrevs_read_until(&reader->abbrevs, bytes, 0, code);
        if (error && bytes.size < size)
            return error;
        const size_t parsed = dbgfs_failed(error) ? bytes.size : reader->abbrevs.size;
        TRY(scan_count_work(&reader->abbrevs_work, parsed, window->contents.size));
        if (parsed < size || dwarf_abbrevs_find(&reader->abbrevs, code))
            return NULL;
    }
}

/* False if `in` ends too soon, or the entry is corrupt. */
static bool parse_entry(struct cursor in, const struct dwarf_abbrevs *abbrevs, struct root *root,
                        struct dwarf_value *strings_base)
{
    const struct dwarf_abbrev *abbrev = dwarf_entry_start(&in, abbrevs);
    for (size_t i = 0; abbrev && i < abbrev->count; i++) {
        struct dwarf_value value = dwarf_value_read(&in, root->unit.encoding, &abbrev->specs[i]);
        value.at += root->unit.offset;
        switch (abbrev->specs[i].name) {
        case DW_AT_name:
            root->name = value;
            break;
        case DW_AT_dwo_name:
        case DW_AT_GNU_dwo_name:
            root->dwo_name = value;
            break;
        case DW_AT_comp_dir:
            root->directory = value;
            break;
        case DW_AT_stmt_list:
            root->line_table = value;
            break;
        case DW_AT_str_offsets_base:
            *strings_base = value;
            break;
        case DW_AT_GNU_dwo_id:
            root->unit.id = value.number;
            root->has_id = true;
            break;
        default:
            break;
        }
    }
    return !in.failed;
}

static struct dbgfs_error *read_attributes(struct root_reader *reader, uint64_t abbrev_offset,
                                           struct root *root, struct dwarf_value *strings_base)
{
    const struct dwarf_unit *unit = &root->unit;
    for (uint64_t size = FIRST_TRY;; size *= 8) {
        struct cursor in;
        TRY(window_read(&reader->windows[DWARF_INFO], unit->offset,
                        MIN(size, unit->end - unit->offset), &in));
        cursor_seek(&in, unit->entries.at);
        struct cursor code = in;
        TRY(find_abbrev(reader, abbrev_offset, cursor_uleb(&code)));
        if (parse_entry(in, &reader->abbrevs, root, strings_base))
            return NULL;
        if (in.size < size)
            return dwarf_unit_corrupt(unit);
    }
}

struct dbgfs_error *root_read_entry(struct root_reader *reader, const struct dwp_row *row,
                                    struct root *root)
{
    struct dwarf_unit *unit = &root->unit;
    struct offset_field field;
    const size_t length_size = unit->encoding.offset_size == 8 ? 12 : 4;
    uint64_t abbrev_offset = unit->abbrev_offset + (row ? row->parts[DWARF_ABBREV].offset : 0);
    TRY(relocate(reader, root, DWARF_INFO,
                 unit->offset + length_size + (unit->encoding.version == 5 ? 4 : 2), &abbrev_offset,
                 &field));
    struct dwarf_value base = {0};
    TRY(read_attributes(reader, abbrev_offset, root, &base));
    if (root->line_table.form != 0)
        TRY(relocate(reader, root, DWARF_INFO, root->line_table.at, &root->line_table.number,
                     &field));
    if (base.form == 0) {
        unit->str_offsets_base = (row ? row->parts[DWARF_STR_OFFSETS].offset : 0) +
                                 dwarf_str_offsets_header_size(unit->encoding);
        return NULL;
    }
    unit->str_offsets_base = base.number;
    return relocate(reader, root, DWARF_INFO, base.at, &unit->str_offsets_base, &field);
}

struct dbgfs_error *root_read_string(struct root_reader *reader, const struct root *root,
                                     const struct dwarf_value *value, struct root_string *string)
{
    *string = (struct root_string){0};
    if (value->form == DW_FORM_string)
        string->text = text_copy((const char *)value->bytes);
    if (value->form == DW_FORM_string || value->form == 0)
        return NULL;

    uint64_t offset = value->number;
    if (dwarf_form_is_string_index(value->form)) {
        const size_t size = root->unit.encoding.offset_size;
        const uint64_t at = root->unit.str_offsets_base + value->number * size;
        TRY(window_number(&reader->windows[DWARF_STR_OFFSETS], at, size, &offset));
        TRY(relocate(reader, root, DWARF_STR_OFFSETS, at, &offset, &string->field));
    } else if (value->form == DW_FORM_strp || value->form == DW_FORM_line_strp) {
        TRY(relocate(reader, root, DWARF_INFO, value->at, &offset, &string->field));
    } else {
        return dbgfs_error_new(DBGFS_CORRUPT, "a unit's name has form 0x%x", value->form);
    }
    const enum dwarf_section section =
        value->form == DW_FORM_line_strp ? DWARF_LINE_STR : DWARF_STR;
    const char *text = NULL;
    TRY(window_path(&reader->windows[section], offset, &text));
    string->text = text_copy(text);
    string->section = section_number(reader, section);
    return NULL;
}
