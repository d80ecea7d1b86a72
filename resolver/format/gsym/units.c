#include "format/gsym/units.h"

#include "base/number_map.h"
#include "base/parallel.h"

enum {
    BUDGET_PER_BYTE = 8,
    BUDGET_AT_LEAST = 16 << 20,
};

struct listing {
    struct units *units;
    VECTOR(uint64_t) table_offsets;
};

struct dbgfs_error *units_spend(struct units *units, uint64_t bytes)
{
    if (atomic_fetch_sub(&units->budget, (int_fast64_t)bytes) >= (int_fast64_t)bytes)
        return NULL;
    return dbgfs_error_new(DBGFS_LIMIT, "the DWARF reuses its tables more than %d times over",
                           BUDGET_PER_BYTE);
}

static struct dbgfs_error *read_table(void *context, size_t index)
{
    const struct listing *listing = context;
    struct units *units = listing->units;
    struct dwarf_abbrevs *table = &units->tables.items[index];
    TRY(dwarf_abbrevs_read(table, dwarf_section_cursor(&units->image->dwarf, DWARF_ABBREV),
                           listing->table_offsets.items[index]));
    return units_spend(units, table->size);
}

/* Reads each table once, however many units share it. */
static struct dbgfs_error *read_tables(struct units *units)
{
    CLEANUP(number_map_clear) struct number_map numbers = {0};
    struct listing listing = {.units = units};
    VECTOR_RESERVE(&units->tables, units->count);
    VECTOR_EACH(unit, units) {
        const uint64_t offset = unit->header.abbrev_offset;
        if (!number_map_get(&numbers, offset)) {
            VECTOR_PUSH(&listing.table_offsets, offset);
            VECTOR_PUSH(&units->tables, (struct dwarf_abbrevs){0});
            number_map_set(&numbers, offset, units->tables.count);
        }
        unit->abbrevs = &units->tables.items[number_map_get(&numbers, offset) - 1];
    }
    struct dbgfs_error *error = parallel_for(units->tables.count, read_table, &listing);
    free(listing.table_offsets.items);
    return error;
}

static void read_bases(struct code_unit *unit)
{
    dwarf_unit_find_strings(&unit->header, unit->abbrevs);
    struct entry root;
    if (!entry_read_at(unit, unit->header.entries.at, &root))
        return;
    unit->addr_base = entry_number(&root, FIELD_ADDR_BASE);
    unit->rnglists_base = entry_number(&root, FIELD_RNGLISTS_BASE);
    if (entry_field(&root, FIELD_LOW_PC))
        unit->base_address = unit_address(unit, entry_field(&root, FIELD_LOW_PC));
}

struct dbgfs_error *units_open(const struct image *image, uint64_t input_size, struct units *units)
{
    units->image = image;
    units->budget = (int_fast64_t)(BUDGET_AT_LEAST + BUDGET_PER_BYTE * input_size);

    for (struct cursor in = dwarf_section_cursor(&image->dwarf, DWARF_INFO);
         cursor_left(&in) > 0;) {
        struct code_unit unit = {.units = units, .sections = &image->dwarf};
        TRY(dwarf_unit_read(&in, false, &unit.header));
        if (!dwarf_unit_is_type(&unit.header))
            VECTOR_PUSH(units, unit);
    }
    TRY(read_tables(units));
    VECTOR_EACH(unit, units)
        read_bases(unit);
    return NULL;
}

void units_close(struct units *units)
{
    VECTOR_EACH(table, &units->tables)
        dwarf_abbrevs_clear(table);
    free(units->tables.items);
    free(units->items);
}
