#include "format/split/scan.h"

#include <inttypes.h>

enum {
    FREE_WORK = 16 << 20,
    MAX_REREADS = 32,
};

struct dbgfs_error *scan_count_work(uint64_t *work, uint64_t size, uint64_t section_size)
{
    *work += size;
    if (*work > FREE_WORK + MAX_REREADS * section_size)
        return dbgfs_error_new(DBGFS_LIMIT, "units or strings overlap more than %d times over",
                               MAX_REREADS);
    return NULL;
}

struct dbgfs_error *scan_string_offsets(const struct dwarf_sections *sections,
                                        struct dwarf_encoding encoding, struct cursor *entries)
{
    *entries = dwarf_section_cursor(sections, DWARF_STR_OFFSETS);
    uint8_t offset_size = encoding.offset_size;
    if (encoding.version == 5 && entries->size > 0) {
        const uint64_t length = dwarf_length_read(entries, &offset_size);
        if (length > cursor_left(entries))
            cursor_fail(entries);
        else
            entries->size = entries->at + length;
        cursor_take(entries, 4); /* Version and padding. */
    }
    if (entries->failed || offset_size != encoding.offset_size ||
        cursor_left(entries) % offset_size != 0)
        return dbgfs_error_new(DBGFS_CORRUPT, "corrupt table of string offsets");
    return NULL;
}

void scan_clear(struct scan *scan)
{
    dwarf_abbrevs_clear(&scan->abbrevs);
    free(scan->signatures.items);
}

static struct dbgfs_error *read_abbrevs(struct scan *scan, const struct dwarf_sections *sections,
                                        uint64_t offset)
{
    const struct cursor section = dwarf_section_cursor(sections, DWARF_ABBREV);
    const uint8_t *before = scan->abbrevs.start;
    TRY(dwarf_abbrevs_read(&scan->abbrevs, section, offset));
    return scan_count_work(&scan->abbrevs_work,
                           scan->abbrevs.start == before ? 0 : scan->abbrevs.size, section.size);
}

struct dbgfs_error *scan_unit(struct scan *scan, const struct dwarf_sections *sections,
                              struct dwarf_unit *unit)
{
    const struct dwarf_encoding encoding = unit->encoding;
    TRY(read_abbrevs(scan, sections, unit->abbrev_offset));
    struct cursor in;
    TRY(scan_string_offsets(sections, encoding, &in));
    const uint64_t strings = cursor_left(&in) / encoding.offset_size;
    const uint64_t size = unit->end - unit->offset;

    bool strays = unit->type_offset >= size;
    for (in = unit->entries; cursor_left(&in) > 0;) {
        const bool is_root = in.at == unit->entries.at;
        const struct dwarf_abbrev *abbrev = dwarf_entry_start(&in, &scan->abbrevs);
        for (size_t i = 0; abbrev && i < abbrev->count; i++) {
            const struct dwarf_value value = dwarf_value_read(&in, encoding, &abbrev->specs[i]);
            if (dwarf_form_is_string_index(value.form))
                strays |= value.number >= strings;
            else if (dwarf_form_is_unit_reference(value.form))
                strays |= value.number >= size;
            else if (value.form == DW_FORM_ref_sig8)
                VECTOR_PUSH(&scan->signatures, value.number);
            else if (is_root && abbrev->specs[i].name == DW_AT_GNU_dwo_id)
                unit->id = value.number;
            else
                TRY(scan_check_form(value.form));
        }
    }
    if (in.failed)
        return dwarf_unit_corrupt(unit);
    if (strays)
        return dbgfs_error_new(DBGFS_CORRUPT,
                               "corrupt DWARF unit at 0x%" PRIx64
                               ": a reference or string index is out of range",
                               unit->offset);
    return NULL;
}
