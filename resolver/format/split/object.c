#include "format/split/object.h"

#include "format/split/pool.h"
#include "format/split/scan.h"

static struct dbgfs_error *list_units(struct object *object, enum dwarf_section section,
                                      struct scan *scan)
{
    for (struct cursor in = dwarf_section_cursor(&object->sections, section);
         cursor_left(&in) > 0;) {
        struct dwarf_unit unit;
        TRY(dwarf_unit_read(&in, section == DWARF_TYPES, &unit));
        if (object->units.count == 0)
            object->encoding = unit.encoding;
        if ((unit.encoding.version == 5) != (object->encoding.version == 5) ||
            (unit.encoding.version == 5 && section == DWARF_TYPES))
            return dbgfs_error_new(DBGFS_CORRUPT, "the units of one object differ in version");
        scan->signatures.count = 0;
        TRY(scan_unit(scan, &object->sections, &unit));
        object->refers_to_types |= scan->signatures.count > 0;
        VECTOR_PUSH(&object->units,
                    (struct object_unit){unit.id, section, dwarf_unit_is_type(&unit), unit.offset,
                                         unit.end - unit.offset});
    }
    return NULL;
}

static struct dbgfs_error *hash_strings(struct object *object)
{
    struct dwarf_sections *sections = &object->sections;
    const size_t section_size = sections->bytes[DWARF_STR].count;
    struct cursor in;
    TRY(scan_string_offsets(sections, object->encoding, &in));
    sections->bytes[DWARF_STR_OFFSETS].count = in.size;
    VECTOR_RESERVE(&object->strings, cursor_left(&in) / object->encoding.offset_size);
    for (uint64_t work = 0; cursor_left(&in) > 0;) {
        const uint64_t offset = dwarf_word(&in, object->encoding.offset_size);
        const char *text = dwarf_string_at(sections, DWARF_STR, offset);
        if (!text)
            return dbgfs_error_new(DBGFS_CORRUPT, "a string offset is past the end of the strings");
        const size_t size = strlen(text) + 1;
        TRY(scan_count_work(&work, size, section_size));
        VECTOR_PUSH(&object->strings, (struct object_string){(uint32_t)offset, (uint32_t)size,
                                                             pool_hash(text, size)});
    }
    return NULL;
}

struct dbgfs_error *object_prepare(struct object *object)
{
    AUTO_SCAN struct scan scan = {0};
    TRY(list_units(object, DWARF_INFO, &scan));
    TRY(list_units(object, DWARF_TYPES, &scan));
    if (object->units.count == 0)
        return dbgfs_error_new(DBGFS_ABSENT, "the file holds no split units");
    return hash_strings(object);
}

void object_clear(struct object *object)
{
    dwarf_sections_clear(&object->sections);
    free(object->units.items);
    free(object->strings.items);
    *object = (struct object){0};
}
