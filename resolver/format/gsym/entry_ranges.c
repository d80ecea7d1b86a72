#include "format/gsym/units.h"

static uint64_t indexed_address(const struct code_unit *unit, uint64_t index)
{
    const size_t size = unit->header.encoding.address_size;
    struct cursor in = dwarf_section_cursor(&unit->units->image->dwarf, DWARF_ADDR);
    cursor_seek(&in, unit->addr_base + index * size);
    const uint64_t address = dwarf_word(&in, size);
    return in.failed ? UINT64_MAX : address;
}

static bool is_address_index(uint16_t form)
{
    return form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index ||
           (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

uint64_t unit_address(const struct code_unit *unit, const struct dwarf_value *value)
{
    if (is_address_index(value->form))
        return indexed_address(unit, value->number);
    return value->form == DW_FORM_addr ? value->number : UINT64_MAX;
}

static void add_range(struct address_ranges *ranges, uint64_t start, uint64_t end)
{
    if (start < end)
        VECTOR_PUSH(ranges, (struct address_range){start, end});
}

/* The largest address, which marks a base in .debug_ranges and discarded code elsewhere. */
static uint64_t top_address(const struct code_unit *unit)
{
    const unsigned size = unit->header.encoding.address_size;
    return size >= 8 ? UINT64_MAX : (UINT64_C(1) << 8 * size) - 1;
}

static void add_relative(const struct code_unit *unit, struct address_ranges *ranges, uint64_t base,
                         uint64_t start, uint64_t end)
{
    if (base < top_address(unit) - 1)
        add_range(ranges, base + start, base + end);
}

static void read_list_before_5(const struct code_unit *unit, struct cursor *in,
                               struct address_ranges *ranges)
{
    const size_t size = unit->header.encoding.address_size;
    for (uint64_t base = unit->base_address;;) {
        const uint64_t start = dwarf_word(in, size);
        const uint64_t end = dwarf_word(in, size);
        if (start == 0 && end == 0)
            return;
        if (start == top_address(unit))
            base = end;
        else
            add_relative(unit, ranges, base, start, end);
    }
}

static void read_list(const struct code_unit *unit, struct cursor *in,
                      struct address_ranges *ranges)
{
    const size_t size = unit->header.encoding.address_size;
    uint64_t base = unit->base_address;
    for (uint8_t kind; (kind = cursor_u8(in)) != DW_RLE_end_of_list;) {
        uint64_t start = 0;
        switch (kind) {
        case DW_RLE_base_addressx:
            base = indexed_address(unit, dwarf_uleb(in));
            break;
        case DW_RLE_base_address:
            base = dwarf_word(in, size);
            break;
        case DW_RLE_offset_pair:
            start = dwarf_uleb(in);
            add_relative(unit, ranges, base, start, dwarf_uleb(in));
            break;
        case DW_RLE_startx_endx:
            start = indexed_address(unit, dwarf_uleb(in));
            add_range(ranges, start, indexed_address(unit, dwarf_uleb(in)));
            break;
        case DW_RLE_startx_length:
            start = indexed_address(unit, dwarf_uleb(in));
            add_range(ranges, start, start + dwarf_uleb(in));
            break;
        case DW_RLE_start_end:
            start = dwarf_word(in, size);
            add_range(ranges, start, dwarf_word(in, size));
            break;
        case DW_RLE_start_length:
            start = dwarf_word(in, size);
            add_range(ranges, start, start + dwarf_uleb(in));
            break;
        default:
            cursor_fail(in);
        }
    }
}

static struct cursor find_list(const struct code_unit *unit, const struct dwarf_value *value)
{
    if (unit->header.encoding.version < 5) {
        struct cursor in = dwarf_section_cursor(&unit->units->image->dwarf, DWARF_RANGES);
        cursor_seek(&in, unit->ranges_base + value->number);
        return in;
    }
    struct cursor in = dwarf_section_cursor(unit->sections, DWARF_RNGLISTS);
    if (value->form == DW_FORM_rnglistx) {
        const size_t size = unit->header.encoding.offset_size;
        cursor_seek(&in, unit->rnglists_base + value->number * size);
        cursor_seek(&in, unit->rnglists_base + dwarf_word(&in, size));
    } else {
        cursor_seek(&in, unit->ranges_base + value->number);
    }
    return in;
}

struct dbgfs_error *entry_ranges(const struct code_unit *unit, const struct entry *entry,
                                 struct address_ranges *ranges)
{
    ranges->count = 0;
    const struct dwarf_value *low = entry_field(entry, FIELD_LOW_PC);
    const struct dwarf_value *high = entry_field(entry, FIELD_HIGH_PC);
    if (low && high) {
        const uint64_t start = unit_address(unit, low);
        const bool is_address = high->form == DW_FORM_addr || is_address_index(high->form);
        add_range(ranges, start, is_address ? unit_address(unit, high) : start + high->number);
        return NULL;
    }
    if (!entry_field(entry, FIELD_RANGES))
        return NULL;
    struct cursor in = find_list(unit, entry_field(entry, FIELD_RANGES));
    const size_t start = in.at;
    if (unit->header.encoding.version < 5)
        read_list_before_5(unit, &in, ranges);
    else
        read_list(unit, &in, ranges);
    if (in.failed)
        return dbgfs_error_wrap(dwarf_unit_corrupt(&unit->header), "bad list of ranges");
    /* Short lists cost no more than their entry, and threads would fight over the budget. */
    return in.at - start > 256 ? units_spend(unit->units, in.at - start) : NULL;
}
