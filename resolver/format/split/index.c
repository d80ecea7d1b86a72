#include "format/split/index.h"

enum {
    HEADER_SIZE = 16,
    MAX_COLUMNS = 16,
    /* Far more than a table of hashes needs; it keeps chosen IDs from taking quadratic time. */
    MAX_PROBES = 1024,
};

/* The number of each section's column in versions 2 and 5, or 0. */
static const uint8_t column_numbers[DWARF_SECTION_COUNT][2] = {
    [DWARF_INFO] = {1, DW_SECT_INFO},
    [DWARF_TYPES] = {2, 0},
    [DWARF_ABBREV] = {3, DW_SECT_ABBREV},
    [DWARF_LINE] = {4, DW_SECT_LINE},
    [DWARF_LOC] = {5, 0},
    [DWARF_LOCLISTS] = {0, DW_SECT_LOCLISTS},
    [DWARF_STR_OFFSETS] = {6, DW_SECT_STR_OFFSETS},
    [DWARF_MACINFO] = {7, 0},
    [DWARF_MACRO] = {8, DW_SECT_MACRO},
    [DWARF_RNGLISTS] = {0, DW_SECT_RNGLISTS},
};

bool dwp_index_covers(unsigned version, enum dwarf_section section)
{
    return column_numbers[section][version == 5] != 0;
}

const char *dwp_index_name(bool is_types)
{
    return is_types ? ".debug_tu_index" : ".debug_cu_index";
}

/* The slot that the search for `id` tries after `probe` others. */
static size_t probe_slot(uint64_t id, size_t probe, size_t slots)
{
    return (id + probe * (id >> 32 | 1)) & (slots - 1);
}

static uint64_t number_at(const struct dwp_index *index, uint64_t offset, size_t size)
{
    struct cursor in = cursor_over_buffer(&index->bytes, index->order);
    cursor_seek(&in, HEADER_SIZE + offset);
    return cursor_number(&in, size);
}

static uint64_t row_in_slot(const struct dwp_index *index, uint64_t slot)
{
    return number_at(index, 8 * (uint64_t)index->slots + 4 * slot, 4);
}

/* Row 0 holds the column numbers. Rows of offsets follow, and then rows of sizes. */
static uint32_t cell(const struct dwp_index *index, uint64_t row, size_t column)
{
    return (uint32_t)number_at(
        index, 12 * (uint64_t)index->slots + 4 * (row * index->columns + column), 4);
}

static const char *check_tables(const struct dwp_index *index)
{
    if (index->version != 2 && index->version != 5)
        return "unknown version";
    if (index->rows == 0)
        return NULL;
    if (index->columns > MAX_COLUMNS || index->slots < index->rows ||
        (index->slots & (index->slots - 1)) != 0)
        return "bad number of columns or slots";
    if (HEADER_SIZE + 12 * (uint64_t)index->slots +
            4 * (2 * (uint64_t)index->rows + 1) * index->columns >
        index->bytes.count)
        return "it is cut short";
    return NULL;
}

struct dbgfs_error *dwp_index_read(const struct elf *elf, bool is_types, struct dwp_index *index)
{
    *index = (struct dwp_index){.order = elf->order};
    TRY(elf_load(elf, elf_find(elf, dwp_index_name(is_types)), &index->bytes));
    if (index->bytes.count == 0)
        return NULL;
    struct cursor in = cursor_over_buffer(&index->bytes, elf->order);
    struct cursor again = in;
    index->version = cursor_u32(&in) == 2 ? 2 : cursor_u16(&again);
    index->columns = cursor_u32(&in);
    index->rows = cursor_u32(&in);
    index->slots = cursor_u32(&in);
    const char *fault = in.failed ? "it is cut short" : check_tables(index);
    if (fault || index->rows == 0)
        dwp_index_clear(index);
    return fault ? dbgfs_error_new(DBGFS_CORRUPT, "corrupt %s: %s", dwp_index_name(is_types), fault)
                 : NULL;
}

void dwp_index_clear(struct dwp_index *index)
{
    buffer_clear(&index->bytes);
    *index = (struct dwp_index){0};
}

bool dwp_index_slot(const struct dwp_index *index, uint32_t slot, struct dwp_row *row)
{
    const uint64_t number = row_in_slot(index, slot);
    if (number == 0)
        return false;
    /* A row past the table has no parts, which is reported when its unit is sought. */
    *row = (struct dwp_row){.id = number_at(index, 8 * (uint64_t)slot, 8)};
    for (size_t column = 0; number <= index->rows && column < index->columns; column++) {
        const uint32_t kind = cell(index, 0, column);
        for (size_t section = 0; kind != 0 && section < DWARF_SECTION_COUNT; section++)
            if (column_numbers[section][index->version == 5] == kind)
                row->parts[section] = (struct dwp_part){cell(index, number, column),
                                                        cell(index, index->rows + number, column)};
    }
    return true;
}

bool dwp_index_find(const struct dwp_index *index, uint64_t id, struct dwp_row *row)
{
    for (size_t probe = 0; probe < index->slots && probe < MAX_PROBES; probe++) {
        const size_t slot = probe_slot(id, probe, index->slots);
        if (row_in_slot(index, slot) == 0 || number_at(index, 8 * slot, 8) == id)
            return dwp_index_slot(index, (uint32_t)slot, row);
    }
    return false;
}

static struct dbgfs_error *append_slots(const struct dwp_rows *rows, size_t slots,
                                        enum byte_order order, struct buffer *bytes)
{
    AUTO_FREE uint32_t *numbers = memory_zeroed(slots, sizeof *numbers);
    for (size_t i = 0; i < rows->count; i++) {
        size_t probe = 0;
        while (numbers[probe_slot(rows->items[i].id, probe, slots)] != 0)
            if (++probe == MAX_PROBES)
                return dbgfs_error_new(DBGFS_LIMIT, "too many unit IDs hash alike");
        numbers[probe_slot(rows->items[i].id, probe, slots)] = (uint32_t)i + 1;
    }
    for (size_t i = 0; i < slots; i++)
        buffer_append_number(bytes, numbers[i] ? rows->items[numbers[i] - 1].id : 0, 8, order);
    for (size_t i = 0; i < slots; i++)
        buffer_append_number(bytes, numbers[i], 4, order);
    return NULL;
}

static bool any_row_uses(const struct dwp_rows *rows, enum dwarf_section section)
{
    VECTOR_EACH(row, rows)
        if (row->parts[section].size > 0)
            return true;
    return false;
}

struct dbgfs_error *dwp_index_write(unsigned version, const struct dwp_rows *rows,
                                    enum byte_order order, struct buffer *bytes)
{
    enum dwarf_section columns[DWARF_SECTION_COUNT];
    size_t count = 0;
    for (enum dwarf_section section = 0; section < DWARF_SECTION_COUNT; section++)
        if (dwp_index_covers(version, section) && any_row_uses(rows, section))
            columns[count++] = section;
    size_t slots = 1;
    while (slots <= 3 * rows->count / 2)
        slots *= 2;

    /* Version 5 is 16 bits and padding; version 2 is 32 bits. */
    buffer_append_number(bytes, version == 5 && order == ORDER_BIG ? 5 << 16 : version, 4, order);
    buffer_append_number(bytes, count, 4, order);
    buffer_append_number(bytes, rows->count, 4, order);
    buffer_append_number(bytes, slots, 4, order);
    TRY(append_slots(rows, slots, order, bytes));
    for (size_t i = 0; i < count; i++)
        buffer_append_number(bytes, column_numbers[columns[i]][version == 5], 4, order);
    VECTOR_EACH(row, rows)
        for (size_t i = 0; i < count; i++)
            buffer_append_number(bytes, row->parts[columns[i]].offset, 4, order);
    VECTOR_EACH(row, rows)
        for (size_t i = 0; i < count; i++)
            buffer_append_number(bytes, row->parts[columns[i]].size, 4, order);
    return NULL;
}
