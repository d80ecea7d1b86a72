#include "format/dwarf/unit.h"

#include <inttypes.h>
#include <sys/param.h>

static struct dbgfs_error *corrupt(const struct dwarf_unit *unit, const char *what)
{
    return dbgfs_error_new(DBGFS_CORRUPT, "corrupt DWARF unit at 0x%" PRIx64 ": %s", unit->offset,
                           what);
}

struct dbgfs_error *dwarf_unit_corrupt(const struct dwarf_unit *unit)
{
    return corrupt(unit, "an entry is cut short, or has an unknown code or form");
}

struct dbgfs_error *dwarf_unit_peek(struct cursor start, uint64_t offset, uint64_t section_size,
                                    bool is_types, struct dwarf_unit *unit)
{
    *unit = (struct dwarf_unit){.offset = offset, .type = is_types ? DW_UT_type : DW_UT_compile};
    struct dwarf_encoding *encoding = &unit->encoding;
    struct cursor in = start;
    const uint64_t length = dwarf_length_read(&in, &encoding->offset_size);
    const uint64_t body = offset + (in.at - start.at);
    if (in.failed || body > section_size || length > section_size - body)
        return corrupt(unit, "it runs past the end of its section");
    unit->end = body + length;
    in.size = in.at + MIN(length, cursor_left(&in));

    encoding->version = cursor_u16(&in);
    if (encoding->version < 2 || encoding->version > 5)
        return corrupt(unit, "unknown version");
    if (encoding->version == 5) {
        unit->type = cursor_u8(&in);
        encoding->address_size = cursor_u8(&in);
    }
    unit->abbrev_offset = dwarf_word(&in, encoding->offset_size);
    if (encoding->version < 5)
        encoding->address_size = cursor_u8(&in);
    if (unit->type != DW_UT_compile && unit->type != DW_UT_partial)
        unit->id = cursor_u64(&in);
    if (dwarf_unit_is_type(unit))
        unit->type_offset = dwarf_word(&in, encoding->offset_size);
    if (in.failed)
        return corrupt(unit, "the header is cut short");
    if (unit->type < DW_UT_compile || unit->type > DW_UT_split_type)
        return corrupt(unit, "unknown unit type");
    if (encoding->address_size == 0 || encoding->address_size > 8)
        return corrupt(unit, "bad address size");
    unit->entries = in;
    return NULL;
}

struct dbgfs_error *dwarf_unit_read(struct cursor *section, bool is_types, struct dwarf_unit *unit)
{
    TRY(dwarf_unit_peek(*section, section->at, section->size, is_types, unit));
    cursor_seek(section, unit->end);
    return NULL;
}
