#include "format/gsym/halves.h"

struct dbgfs_error *split_halves_open(struct extent file, struct split_halves *package)
{
    AUTO_ELF struct elf elf = {0};
    TRY(elf_open(file, &elf));
    TRY(dwp_index_read(&elf, false, &package->index));
    return dwarf_sections_load(&elf, true, IMAGE_SECTIONS & ~DWARF_BIT(DWARF_LINE),
                               &package->sections);
}

void split_halves_close(struct split_halves *package)
{
    dwp_index_clear(&package->index);
    dwarf_sections_clear(&package->sections);
}

/* The size of the header before a unit's offsets of range lists. */
static size_t rnglists_header_size(struct dwarf_encoding encoding)
{
    return encoding.offset_size == 8 ? 20 : 12;
}

struct dbgfs_error *split_halves_complete(const struct split_halves *package,
                                          const struct entry *root, struct dwarf_abbrevs *abbrevs,
                                          struct code_unit *unit)
{
    const bool has_id_in_header = unit->header.type == DW_UT_skeleton;
    const uint64_t id = has_id_in_header ? unit->header.id : entry_number(root, FIELD_DWO_ID);
    struct dwp_row row;
    if ((!has_id_in_header && !entry_field(root, FIELD_DWO_ID)) || package->index.version == 0 ||
        !dwp_index_find(&package->index, id, &row))
        return NULL;

    unit->sections = &package->sections;
    unit->abbrevs = abbrevs;
    struct cursor in = dwarf_section_cursor(unit->sections, DWARF_INFO);
    cursor_seek(&in, row.parts[DWARF_INFO].offset);
    TRY(dwarf_unit_read(&in, false, &unit->header));
    TRY(dwarf_abbrevs_read(abbrevs, dwarf_section_cursor(unit->sections, DWARF_ABBREV),
                           row.parts[DWARF_ABBREV].offset + unit->header.abbrev_offset));
    dwarf_unit_find_strings(&unit->header, abbrevs);
    unit->header.str_offsets_base += row.parts[DWARF_STR_OFFSETS].offset;
    const struct dwarf_encoding encoding = unit->header.encoding;
    unit->ranges_base = encoding.version < 5 ? entry_number(root, FIELD_GNU_RANGES_BASE)
                                             : row.parts[DWARF_RNGLISTS].offset;
    unit->rnglists_base = unit->ranges_base + rnglists_header_size(encoding);
    return units_spend(unit->units, unit->header.end - unit->header.offset + abbrevs->size);
}
