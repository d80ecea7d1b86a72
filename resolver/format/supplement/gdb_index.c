/*
 * Keeping a .gdb_index usable. gdb takes its list of units from the index, so that is written
 * anew. The other tables name units by number: first the debug file's, then the supplementary
 * file's, then type units.
 */
#include "format/supplement/merger.h"

enum part {
    UNITS,
    TYPE_UNITS,
    ADDRESSES,
    SYMBOLS,
    AFTER_SYMBOLS, /* The constant pool, or version 9's shortcuts and then the pool. */
    MAX_PARTS = AFTER_SYMBOLS + 2,
};

enum {
    SYMBOL_SIZE = 8,
    UNIT_NUMBER_MASK = (1 << 24) - 1,
    NO_UNIT = UNIT_NUMBER_MASK,
};

struct index {
    struct buffer *bytes;
    size_t part_count;
    size_t starts[MAX_PARTS];
    VECTOR(uint32_t) numbers; /* New unit numbers, by old. */
    struct byte_set seen;     /* Symbols may share a list of units. */
};

static void index_clear(struct index *index)
{
    free(index->numbers.items);
    byte_set_clear(&index->seen);
}

static struct cursor cursor_at(const struct index *index, uint64_t offset)
{
    struct cursor in = cursor_over_buffer(index->bytes, ORDER_LITTLE);
    cursor_seek(&in, offset);
    return in;
}

static bool read_header(struct index *index)
{
    struct cursor in = cursor_at(index, 0);
    const uint32_t version = cursor_u32(&in);
    index->part_count = version == 9 ? MAX_PARTS : MAX_PARTS - 1;
    size_t last = 4 + 4 * index->part_count;
    for (size_t i = 0; i < index->part_count; i++) {
        index->starts[i] = cursor_u32(&in);
        if (index->starts[i] < last)
            return false;
        last = index->starts[i];
    }
    return version >= 7 && version <= 9 && last <= in.size && in.size <= UINT32_MAX;
}

/* Checks that the index lists the debug file's units, which keep their numbers. */
static bool number_own_units(const struct merger *merger, struct index *index)
{
    struct cursor in = cursor_at(index, index->starts[UNITS]);
    VECTOR_EACH(unit, &merger->debug.units) {
        if (unit->section == DWARF_TYPES)
            break;
        if (cursor_u64(&in) != unit->header.offset ||
            cursor_u64(&in) != unit->header.end - unit->header.offset)
            return false;
        VECTOR_PUSH(&index->numbers, (uint32_t)index->numbers.count);
    }
    return !in.failed && in.at == index->starts[TYPE_UNITS];
}

static void number_new_units(const struct merger *merger, struct index *index)
{
    uint32_t next = (uint32_t)index->numbers.count;
    VECTOR_EACH(unit, &merger->supplement.units)
        VECTOR_PUSH(&index->numbers, unit->is_reached ? next++ : NO_UNIT);
}

static void list_units(const struct merger *merger, const struct merge_file *file,
                       struct buffer *list)
{
    VECTOR_EACH(unit, &file->units) {
        if (!unit->is_reached || unit->section != DWARF_INFO)
            continue;
        const size_t start = merger_place(merger, file, unit->header.offset);
        buffer_append_number(list, start, 8, ORDER_LITTLE);
        buffer_append_number(list, merger_place(merger, file, unit->header.end) - start, 8,
                             ORDER_LITTLE);
    }
}

static bool renumber(const struct index *index, struct cursor *in)
{
    const uint32_t entry = cursor_u32(in);
    const uint32_t old = entry & UNIT_NUMBER_MASK;
    if (in->failed || old >= index->numbers.count || index->numbers.items[old] >= NO_UNIT)
        return false;
    number_store(index->bytes->items + in->at - 4, entry - old + index->numbers.items[old], 4,
                 ORDER_LITTLE);
    return true;
}

static bool renumber_list(struct index *index, uint64_t offset)
{
    struct cursor in = cursor_at(index, offset);
    const uint32_t count = cursor_u32(&in);
    if (in.failed || byte_set_has(&index->seen, offset))
        return !in.failed;
    byte_set_add(&index->seen, offset);
    for (uint32_t i = 0; i < count; i++) {
        if (byte_set_has(&index->seen, in.at) || !renumber(index, &in))
            return false;
        byte_set_add_range(&index->seen, in.at - 4, in.at);
    }
    return true;
}

/* Addresses belong to the debug file's own units, so only symbols need new numbers. */
static bool renumber_symbols(struct index *index)
{
    byte_set_init(&index->seen, index->bytes->count);
    const uint64_t pool = index->starts[index->part_count - 1];
    struct cursor in = cursor_at(index, index->starts[SYMBOLS]);
    while (in.at + SYMBOL_SIZE <= index->starts[AFTER_SYMBOLS]) {
        const uint32_t name = cursor_u32(&in);
        const uint32_t list = cursor_u32(&in);
        if ((name | list) != 0 && !renumber_list(index, pool + list))
            return false;
    }
    return true;
}

bool merge_gdb_index(const struct merger *merger, struct buffer *bytes)
{
    CLEANUP(index_clear) struct index index = {.bytes = bytes};
    if (!read_header(&index) || !number_own_units(merger, &index))
        return false;
    number_new_units(merger, &index);
    /* dwz and gdb disagree on the numbers of type units where there is a supplementary file. */
    if (merger->supplement.units.count > 0 &&
        (index.starts[ADDRESSES] > index.starts[TYPE_UNITS] || !renumber_symbols(&index)))
        return false;

    struct buffer result = {0};
    buffer_append(&result, bytes->items, index.starts[UNITS]);
    list_units(merger, &merger->debug, &result);
    list_units(merger, &merger->supplement, &result);
    const size_t rest = index.starts[TYPE_UNITS];
    for (size_t i = TYPE_UNITS; i < index.part_count; i++)
        number_store(result.items + 4 + 4 * i, index.starts[i] - rest + result.count, 4,
                     ORDER_LITTLE);
    buffer_append(&result, bytes->items + rest, bytes->count - rest);
    buffer_clear(bytes);
    *bytes = result;
    return result.count <= UINT32_MAX;
}
