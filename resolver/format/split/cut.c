#include "format/split/cut.h"

#include "format/split/adopt.h"

#include <inttypes.h>

struct string_use {
    uint64_t offset; /* In the package's strings. */
    size_t at;       /* Of its entry in the string offsets. */
};

static int by_origin(const void *first, const void *second)
{
    const struct package_type *a = first;
    const struct package_type *b = second;
    if (a->abbrev_offset != b->abbrev_offset)
        return COMPARE(a->abbrev_offset, b->abbrev_offset);
    return a->offset != b->offset ? COMPARE(a->offset, b->offset)
                                  : COMPARE(a->signature, b->signature);
}

static void sort_origins(struct package *package)
{
    if (package->origins.items)
        return;
    VECTOR_RESERVE(&package->origins, package->types.rows);
    struct dwp_row row;
    for (uint32_t slot = 0; slot < package->types.slots; slot++)
        if (dwp_index_slot(&package->types, slot, &row))
            VECTOR_PUSH(&package->origins,
                        (struct package_type){row.parts[DWARF_ABBREV].offset,
                                              row.parts[package_unit_section(&row)].offset,
                                              row.id});
    VECTOR_SORT(&package->origins, by_origin);
}

/* Nothing need refer to a type unit: gcc writes one for an enum of which only a value is used. */
static void want_own_types(struct package *package, const struct dwp_row *row, struct scan *scan)
{
    sort_origins(package);
    const struct package_type *types = package->origins.items;
    const uint32_t origin = row->parts[DWARF_ABBREV].offset;
    size_t low = 0;
    for (size_t high = package->origins.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (types[middle].abbrev_offset < origin)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < package->origins.count && types[low].abbrev_offset == origin; low++)
        VECTOR_PUSH(&scan->signatures, types[low].signature);
}

static bool shares_part(const struct dwp_row *type, const struct dwp_row *unit,
                        enum dwarf_section section)
{
    return type->parts[section].size == 0 ||
           (type->parts[section].offset == unit->parts[section].offset &&
            type->parts[section].size == unit->parts[section].size);
}

/* Copies a unit whose tables are in `sections` already. */
static struct dbgfs_error *copy_unit(struct package *package, enum dwarf_section section,
                                     const struct dwarf_unit *header, struct scan *scan,
                                     struct dwarf_sections *sections)
{
    struct cursor bytes;
    TRY(window_read(&package->reader.windows[section], header->offset, header->end - header->offset,
                    &bytes));
    struct dwarf_unit unit;
    TRY(dwarf_unit_peek(bytes, header->offset, header->end, section == DWARF_TYPES, &unit));
    TRY(scan_unit(scan, sections, &unit));
    buffer_append(&sections->bytes[section], bytes.data, bytes.size);
    return NULL;
}

static struct dbgfs_error *add_type(struct adopter *adopter, const struct dwp_row *unit_row,
                                    uint64_t signature)
{
    struct package *package = adopter->package;
    if (package->types_error)
        return dbgfs_error_copy(package->types_error);
    struct dwp_row row;
    if (!dwp_index_find(&package->types, signature, &row))
        return NULL; /* Clients show that one type as unknown, and read the rest. */
    struct root root;
    TRY(package_locate(package, &row, true, &root));
    if ((root.unit.encoding.version == 5) != (adopter->encoding.version == 5))
        return NULL;
    if (shares_part(&row, unit_row, DWARF_ABBREV) && shares_part(&row, unit_row, DWARF_LINE) &&
        shares_part(&row, unit_row, DWARF_STR_OFFSETS))
        return copy_unit(package, package_unit_section(&row), &root.unit, adopter->scan,
                         adopter->sections);
    return adopt_type(adopter, &row, root.unit.offset);
}

static struct dbgfs_error *add_types(struct adopter *adopter, const struct dwp_row *row,
                                     const struct pool *known_types)
{
    AUTO_POOL struct pool seen = {0};
    for (size_t i = 0; i < adopter->scan->signatures.count; i++) {
        const uint64_t signature = adopter->scan->signatures.items[i];
        if (!pool_has_number(known_types, signature) && pool_add_number(&seen, signature))
            TRY(dbgfs_error_wrap(add_type(adopter, row, signature), "type unit %016" PRIx64,
                                 signature));
    }
    adopter_finish(adopter);
    return NULL;
}

static int by_offset(const void *a, const void *b)
{
    return COMPARE(((const struct string_use *)a)->offset, ((const struct string_use *)b)->offset);
}

/* Copies the strings in use, reading the package's in one pass, and points the offsets at them. */
static struct dbgfs_error *copy_strings(struct package *package, struct dwarf_encoding encoding,
                                        struct dwarf_sections *sections)
{
    struct cursor in;
    TRY(scan_string_offsets(sections, encoding, &in));
    AUTO_VECTOR VECTOR(struct string_use) uses = {0};
    for (size_t at = in.at; at < in.size; at = in.at)
        VECTOR_PUSH(&uses, (struct string_use){dwarf_word(&in, encoding.offset_size), at});
    VECTOR_SORT(&uses, by_offset);

    struct window *window = &package->reader.windows[DWARF_STR];
    struct buffer *strings = &sections->bytes[DWARF_STR];
    uint64_t work = 0;
    size_t last = 0;
    VECTOR_EACH(use, &uses) {
        if (use == uses.items || use->offset != use[-1].offset) {
            const char *text = NULL;
            TRY(window_string(window, use->offset, &text));
            last = strings->count;
            buffer_append(strings, text, strlen(text) + 1);
            TRY(scan_count_work(&work, strings->count - last, window->contents.size));
        }
        number_store(sections->bytes[DWARF_STR_OFFSETS].items + use->at, last, encoding.offset_size,
                     sections->order);
    }
    VECTOR_RESERVE(strings, 1);
    strings->items[strings->count] = '\0';
    return NULL;
}

/* Leaves exactly one table of string offsets, so that more entries can follow it. */
static struct dbgfs_error *copy_tables(struct package *package, const struct dwp_row *row,
                                       struct dwarf_encoding encoding,
                                       struct dwarf_sections *sections)
{
    for (enum dwarf_section section = 0; section < DWARF_SECTION_COUNT; section++)
        if (section != DWARF_INFO && section != DWARF_TYPES)
            TRY(package_load_part(package, row, section, &sections->bytes[section]));
    struct cursor entries;
    TRY(scan_string_offsets(sections, encoding, &entries));
    struct buffer *offsets = &sections->bytes[DWARF_STR_OFFSETS];
    offsets->count = entries.size;
    if (offsets->count == 0 && encoding.version == 5) {
        if (encoding.offset_size == 8)
            buffer_append_number(offsets, UINT32_MAX, 4, sections->order);
        buffer_append_number(offsets, 4, encoding.offset_size, sections->order);
        buffer_append_number(offsets, encoding.version, 2, sections->order);
        buffer_append_number(offsets, 0, 2, sections->order);
    }
    return NULL;
}

struct dbgfs_error *package_cut(struct package *package, uint64_t id,
                                const struct pool *known_types, struct dwarf_sections *sections)
{
    *sections = (struct dwarf_sections){.order = package->reader.elf->order, .is_dwo = true};
    struct dwp_row row;
    if (!dwp_index_find(&package->units, id, &row))
        return dbgfs_error_new(DBGFS_ABSENT, "not in the package");
    struct root root;
    TRY(package_locate(package, &row, false, &root));
    const struct dwarf_encoding encoding = root.unit.encoding;
    TRY(copy_tables(package, &row, encoding, sections));

    AUTO_SCAN struct scan scan = {0};
    want_own_types(package, &row, &scan);
    TRY(copy_unit(package, DWARF_INFO, &root.unit, &scan, sections));
    AUTO_ADOPTER struct adopter adopter = {
        .package = package, .sections = sections, .encoding = encoding, .scan = &scan};
    TRY(add_types(&adopter, &row, known_types));
    return copy_strings(package, encoding, sections);
}
