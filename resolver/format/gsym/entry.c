#include "format/gsym/units.h"

#include "base/fast_search.h"

enum {
    MAX_REFERENCES = 16 /* Real chains have three links, and a damaged one may be a loop. */
};

static inline enum field field_of(uint16_t attribute)
{
    switch (attribute) {
    case DW_AT_name:
        return FIELD_NAME;
    case DW_AT_linkage_name:
    case DW_AT_MIPS_linkage_name:
        return FIELD_LINKAGE_NAME;
    case DW_AT_abstract_origin:
        return FIELD_ORIGIN;
    case DW_AT_specification:
        return FIELD_SPECIFICATION;
    case DW_AT_low_pc:
        return FIELD_LOW_PC;
    case DW_AT_high_pc:
        return FIELD_HIGH_PC;
    case DW_AT_ranges:
        return FIELD_RANGES;
    case DW_AT_call_file:
        return FIELD_CALL_FILE;
    case DW_AT_call_line:
        return FIELD_CALL_LINE;
    case DW_AT_stmt_list:
        return FIELD_LINES;
    case DW_AT_comp_dir:
        return FIELD_COMP_DIR;
    case DW_AT_GNU_dwo_id:
        return FIELD_DWO_ID;
    case DW_AT_addr_base:
    case DW_AT_GNU_addr_base:
        return FIELD_ADDR_BASE;
    case DW_AT_rnglists_base:
        return FIELD_RNGLISTS_BASE;
    case DW_AT_GNU_ranges_base:
        return FIELD_GNU_RANGES_BASE;
    default:
        return FIELD_OTHER;
    }
}

void entry_read(const struct code_unit *unit, struct cursor *in, const struct dwarf_abbrev *abbrev,
                struct entry *entry)
{
    struct cursor local = *in; /* So that it stays in registers. */
    const struct dwarf_encoding encoding = unit->header.encoding;
    unsigned present = 0;
    for (size_t i = 0; i < abbrev->count; i++) {
        const enum field field = field_of(abbrev->specs[i].name);
        entry->fields[field] = dwarf_value_read(&local, encoding, &abbrev->specs[i]);
        present |= 1U << field;
    }
    entry->present = present;
    *in = local;
}

bool entry_read_at(const struct code_unit *unit, uint64_t offset, struct entry *entry)
{
    struct cursor in = unit->header.entries;
    if (offset < in.at)
        return false;
    cursor_seek(&in, offset);
    const struct dwarf_abbrev *abbrev = dwarf_entry_start(&in, unit->abbrevs);
    if (abbrev)
        entry_read(unit, &in, abbrev, entry);
    return abbrev && !in.failed;
}

const char *entry_string(const struct code_unit *unit, const struct entry *entry, enum field field)
{
    const struct dwarf_value *value = entry_field(entry, field);
    return value ? dwarf_string(unit->sections, &unit->header, value) : NULL;
}

/* The unit that a reference leads into, with the section offset of its target; or NULL. */
static const struct code_unit *follow(const struct code_unit *unit, const struct dwarf_value *value,
                                      uint64_t *offset)
{
    if (dwarf_form_is_unit_reference(value->form)) {
        *offset = unit->header.offset + value->number;
        return unit;
    }
    if (value->form != DW_FORM_ref_addr || unit->sections->is_dwo)
        return NULL;
    const struct units *units = unit->units;
    *offset = value->number;
    const size_t index = PARTITION_POINT(i, units->count, units->items[i].header.end <= *offset);
    return index < units->count ? &units->items[index] : NULL;
}

const char *entry_name(const struct code_unit *unit, const struct entry *entry)
{
    const char *plain = NULL;
    struct entry target;
    for (int i = 0; i < MAX_REFERENCES; i++) {
        const char *linkage = entry_string(unit, entry, FIELD_LINKAGE_NAME);
        if (linkage)
            return linkage;
        plain = plain ? plain : entry_string(unit, entry, FIELD_NAME);
        const struct dwarf_value *next = entry_field(entry, FIELD_ORIGIN);
        next = next ? next : entry_field(entry, FIELD_SPECIFICATION);
        uint64_t offset = 0;
        if (!next || !(unit = follow(unit, next, &offset)) || !entry_read_at(unit, offset, &target))
            break;
        entry = &target;
    }
    return plain ? plain : "";
}
