/* The DWARF sections of a file in memory, and the strings in them. Threads may share a set. */
#pragma once

#include "format/dwarf/abbrev.h"
#include "format/dwarf/unit.h"
#include "format/elf.h"

enum dwarf_section {
    DWARF_INFO,
    DWARF_TYPES,
    DWARF_ABBREV,
    DWARF_STR,
    DWARF_STR_OFFSETS,
    DWARF_LINE,
    DWARF_LINE_STR,
    DWARF_ADDR,
    DWARF_RANGES,
    DWARF_RNGLISTS,
    DWARF_LOC,
    DWARF_LOCLISTS,
    DWARF_MACINFO,
    DWARF_MACRO,
    DWARF_ARANGES,
    DWARF_SECTION_COUNT,
};

#define DWARF_BIT(section) (1U << (section))

/* ".debug_x", or ".debug_x.dwo". */
const char *dwarf_section_name(enum dwarf_section section, bool is_dwo);

/* Which section has this name, or DWARF_SECTION_COUNT. */
enum dwarf_section dwarf_section_named(const char *name, bool is_dwo);

struct dwarf_sections {
    enum byte_order order;
    bool is_dwo;
    /* Empty if absent. Each is followed by a NUL that is not counted. */
    struct buffer bytes[DWARF_SECTION_COUNT];
};

/*
 * Loads the sections whose DWARF_BIT is in `wanted`, inflated, in parallel, and not relocated.
 * Several of one name are joined. Clear `sections`, which starts zeroed, either way.
 */
struct dbgfs_error *dwarf_sections_load(const struct elf *elf, bool is_dwo, unsigned wanted,
                                        struct dwarf_sections *sections);
void dwarf_sections_clear(struct dwarf_sections *sections);
#define AUTO_DWARF_SECTIONS CLEANUP(dwarf_sections_clear)

static inline struct cursor dwarf_section_cursor(const struct dwarf_sections *sections,
                                                 enum dwarf_section section)
{
    return cursor_over_buffer(&sections->bytes[section], sections->order);
}

/* The string at `offset` of DWARF_STR or DWARF_LINE_STR, or NULL. */
static inline const char *dwarf_string_at(const struct dwarf_sections *sections,
                                          enum dwarf_section section, uint64_t offset)
{
    const struct buffer *bytes = &sections->bytes[section];
    return offset < bytes->count ? (const char *)bytes->items + offset : NULL;
}

/* The size of the header before a unit's string offsets, and so a split unit's base. */
static inline size_t dwarf_str_offsets_header_size(struct dwarf_encoding encoding)
{
    return encoding.version < 5 ? 0 : 2 * (size_t)encoding.offset_size;
}

/*
 * Sets `str_offsets_base` from the unit's first entry, or as for a loose split unit if it has none.
 * For a unit in a package, add the offset from the index afterwards.
 */
void dwarf_unit_find_strings(struct dwarf_unit *unit, const struct dwarf_abbrevs *table);

/* The string that a value names. NULL if it is out of range, in another file, or no string. */
static inline const char *dwarf_string(const struct dwarf_sections *sections,
                                       const struct dwarf_unit *unit,
                                       const struct dwarf_value *value)
{
    if (value->form == DW_FORM_strp)
        return dwarf_string_at(sections, DWARF_STR, value->number);
    if (value->form == DW_FORM_string)
        return (const char *)value->bytes;
    if (value->form == DW_FORM_line_strp)
        return dwarf_string_at(sections, DWARF_LINE_STR, value->number);
    if (!dwarf_form_is_string_index(value->form) || value->number > UINT32_MAX)
        return NULL;
    struct cursor offsets = dwarf_section_cursor(sections, DWARF_STR_OFFSETS);
    cursor_seek(&offsets, unit->str_offsets_base);
    cursor_take(&offsets, value->number * unit->encoding.offset_size);
    const uint64_t offset = dwarf_word(&offsets, unit->encoding.offset_size);
    return offsets.failed ? NULL : dwarf_string_at(sections, DWARF_STR, offset);
}
