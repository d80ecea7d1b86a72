#include "format/dwarf/abbrev.h"

#include <inttypes.h>

enum {
    /* Some attributes take no bytes, so without a limit one byte of input could cost any time. */
    MAX_ATTRIBUTES = 1024
};

static void add_to_fixed_size(struct dwarf_abbrev *abbrev, uint64_t form)
{
    /* One more than the size, for forms that have one size. */
    static const uint8_t sizes[] = {
        [DW_FORM_flag_present] = 1, [DW_FORM_implicit_const] = 1, [DW_FORM_data1] = 2,
        [DW_FORM_flag] = 2,         [DW_FORM_ref1] = 2,           [DW_FORM_strx1] = 2,
        [DW_FORM_addrx1] = 2,       [DW_FORM_data2] = 3,          [DW_FORM_ref2] = 3,
        [DW_FORM_strx2] = 3,        [DW_FORM_addrx2] = 3,         [DW_FORM_strx3] = 4,
        [DW_FORM_addrx3] = 4,       [DW_FORM_data4] = 5,          [DW_FORM_ref4] = 5,
        [DW_FORM_ref_sup4] = 5,     [DW_FORM_strx4] = 5,          [DW_FORM_addrx4] = 5,
        [DW_FORM_data8] = 9,        [DW_FORM_ref8] = 9,           [DW_FORM_ref_sup8] = 9,
        [DW_FORM_ref_sig8] = 9,     [DW_FORM_data16] = 17,
    };
    if (form < COUNT_OF(sizes) && sizes[form] > 0)
        abbrev->fixed_bytes = (uint16_t)(abbrev->fixed_bytes + sizes[form] - 1);
    else if (form == DW_FORM_strp || form == DW_FORM_line_strp || form == DW_FORM_sec_offset ||
             form == DW_FORM_strp_sup || form == DW_FORM_GNU_ref_alt ||
             form == DW_FORM_GNU_strp_alt)
        abbrev->fixed_offsets++;
    else if (form == DW_FORM_addr)
        abbrev->fixed_addresses++;
    else
        abbrev->is_fixed = false;
}

static void read_abbrev(struct dwarf_abbrevs *table, struct cursor *in, uint64_t code)
{
    const uint64_t tag = dwarf_uleb(in);
    struct dwarf_abbrev abbrev = {
        .code = code, .tag = (uint16_t)tag, .has_children = cursor_u8(in) != 0, .is_fixed = true};
    for (;;) {
        const uint64_t name = dwarf_uleb(in);
        const uint64_t form = dwarf_uleb(in);
        if (name == 0 && form == 0)
            break;
        if ((tag | name | form) > UINT16_MAX || abbrev.count++ == MAX_ATTRIBUTES)
            cursor_fail(in);
        const int64_t constant = form == DW_FORM_implicit_const ? cursor_sleb(in) : 0;
        VECTOR_PUSH(&table->specs, (struct dwarf_spec){(uint16_t)name, (uint16_t)form, constant});
        add_to_fixed_size(&abbrev, form);
    }
    VECTOR_PUSH(table, abbrev);
}

static int by_code(const void *a, const void *b)
{
    return COMPARE(((const struct dwarf_abbrev *)a)->code, ((const struct dwarf_abbrev *)b)->code);
}

/* Points each abbreviation at its attributes, which no longer move, and orders them. */
static void finish_table(struct dwarf_abbrevs *table)
{
    VECTOR_RESERVE(&table->specs, 0);
    const struct dwarf_spec *specs = table->specs.items;
    uint64_t highest = 0;
    bool sorted = true;
    VECTOR_EACH(abbrev, table) {
        abbrev->specs = specs;
        specs += abbrev->count;
        sorted &= abbrev->code > highest;
        highest = abbrev->code;
    }
    if (!sorted)
        VECTOR_SORT(table, by_code);
}

struct dbgfs_error *dwarf_abbrevs_read_until(struct dwarf_abbrevs *table, struct cursor section,
                                             uint64_t offset, uint64_t code)
{
    table->start = NULL;
    table->count = table->specs.count = 0;
    cursor_seek(&section, offset);
    /* The last table of a section may lack its closing zero. */
    for (uint64_t next = 0; cursor_left(&section) > 0 && (next = dwarf_uleb(&section)) != 0;) {
        read_abbrev(table, &section, next);
        if (next == code)
            break;
    }
    if (section.failed) {
        table->count = 0;
        return dbgfs_error_new(DBGFS_CORRUPT, "corrupt DWARF abbreviations at 0x%" PRIx64, offset);
    }
    table->size = section.at - offset;
    finish_table(table);
    return NULL;
}

struct dbgfs_error *dwarf_abbrevs_read(struct dwarf_abbrevs *table, struct cursor section,
                                       uint64_t offset)
{
    if (offset < section.size && table->start == section.data + offset)
        return NULL;
    TRY(dwarf_abbrevs_read_until(table, section, offset, 0));
    table->start = section.data + offset;
    return NULL;
}

void dwarf_abbrevs_clear(struct dwarf_abbrevs *table)
{
    free(table->items);
    free(table->specs.items);
    *table = (struct dwarf_abbrevs){0};
}

const struct dwarf_abbrev *dwarf_abbrevs_search(const struct dwarf_abbrevs *table, uint64_t code)
{
    const struct dwarf_abbrev key = {.code = code};
    return table->count > 0 ? bsearch(&key, table->items, table->count, sizeof key, by_code) : NULL;
}
