#include "format/dwarf/sections.h"

#include "base/parallel.h"
#include "base/text.h"

#define NAMES(name)                                                                                \
    {                                                                                              \
        ".debug_" name, ".debug_" name ".dwo"                                                      \
    }

static const char *const names[DWARF_SECTION_COUNT][2] = {
    [DWARF_INFO] = NAMES("info"),
    [DWARF_TYPES] = NAMES("types"),
    [DWARF_ABBREV] = NAMES("abbrev"),
    [DWARF_STR] = NAMES("str"),
    [DWARF_STR_OFFSETS] = NAMES("str_offsets"),
    [DWARF_LINE] = NAMES("line"),
    [DWARF_LINE_STR] = NAMES("line_str"),
    [DWARF_ADDR] = NAMES("addr"),
    [DWARF_RANGES] = NAMES("ranges"),
    [DWARF_RNGLISTS] = NAMES("rnglists"),
    [DWARF_LOC] = NAMES("loc"),
    [DWARF_LOCLISTS] = NAMES("loclists"),
    [DWARF_MACINFO] = NAMES("macinfo"),
    [DWARF_MACRO] = NAMES("macro"),
    [DWARF_ARANGES] = NAMES("aranges"),
};

const char *dwarf_section_name(enum dwarf_section section, bool is_dwo)
{
    return names[section][is_dwo];
}

enum dwarf_section dwarf_section_named(const char *name, bool is_dwo)
{
    enum dwarf_section section = text_after(name, ".debug_") ? DWARF_INFO : DWARF_SECTION_COUNT;
    while (section < DWARF_SECTION_COUNT && !text_equal(name, names[section][is_dwo]))
        section++;
    return section;
}

struct loading {
    const struct elf *elf;
    unsigned wanted;
    struct dwarf_sections *sections;
};

static struct dbgfs_error *load_section(void *context, size_t index)
{
    const struct loading *loading = context;
    if (!(loading->wanted & DWARF_BIT(index)))
        return NULL;
    struct buffer *bytes = &loading->sections->bytes[index];
    VECTOR_EACH(section, &loading->elf->sections) {
        if (!text_equal(section->name, names[index][loading->sections->is_dwo]))
            continue;
        /* With room for the NUL, so that adding it does not double the buffer. */
        if (elf_section_has_bytes(section))
            VECTOR_RESERVE(bytes, section->size + 1);
        TRY(elf_load(loading->elf, section, bytes));
    }
    VECTOR_RESERVE(bytes, 1);
    bytes->items[bytes->count] = '\0';
    return NULL;
}

struct dbgfs_error *dwarf_sections_load(const struct elf *elf, bool is_dwo, unsigned wanted,
                                        struct dwarf_sections *sections)
{
    *sections = (struct dwarf_sections){.order = elf->order, .is_dwo = is_dwo};
    TRY(elf_check_inflation(elf));
    return parallel_for(DWARF_SECTION_COUNT, load_section,
                        &(struct loading){elf, wanted, sections});
}

void dwarf_sections_clear(struct dwarf_sections *sections)
{
    for (size_t i = 0; i < DWARF_SECTION_COUNT; i++)
        buffer_clear(&sections->bytes[i]);
}

void dwarf_unit_find_strings(struct dwarf_unit *unit, const struct dwarf_abbrevs *table)
{
    unit->str_offsets_base = dwarf_str_offsets_header_size(unit->encoding);
    struct cursor in = unit->entries;
    const struct dwarf_abbrev *root = dwarf_entry_start(&in, table);
    for (size_t i = 0; root && i < root->count; i++) {
        const struct dwarf_value value = dwarf_value_read(&in, unit->encoding, &root->specs[i]);
        if (root->specs[i].name == DW_AT_str_offsets_base)
            unit->str_offsets_base = value.number;
    }
}
