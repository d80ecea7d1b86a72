/* Offsets of entries that are not attributes: in expressions, location lists and .debug_aranges. */
#include "format/supplement/follow.h"

enum {
    LLE_GNU_VIEW_PAIR = 9
};

/*
 * The operands of an operation: a digit for so many bytes, n for a LEB128 number, a for an address,
 * r for the offset of an entry, b for a block after a LEB128 length, c for one after a byte.
 * An entry value's block is more operations, so only its length is skipped.
 */
static const char *operands_of(uint8_t code)
{
    static const char *const operands[UINT8_MAX + 1] = {
        // clang-format off
        [DW_OP_addr] = "a",
        [DW_OP_const1u] = "1", [DW_OP_const1s] = "1", [DW_OP_pick] = "1",
        [DW_OP_deref_size] = "1", [DW_OP_xderef_size] = "1",
        [DW_OP_const2u] = "2", [DW_OP_const2s] = "2", [DW_OP_bra] = "2", [DW_OP_skip] = "2",
        [DW_OP_call2] = "2",
        [DW_OP_const4u] = "4", [DW_OP_const4s] = "4", [DW_OP_call4] = "4",
        [DW_OP_GNU_parameter_ref] = "4",
        [DW_OP_const8u] = "8", [DW_OP_const8s] = "8",
        [DW_OP_constu] = "n", [DW_OP_consts] = "n", [DW_OP_plus_uconst] = "n",
        [DW_OP_regx] = "n", [DW_OP_fbreg] = "n", [DW_OP_piece] = "n",
        [DW_OP_addrx] = "n", [DW_OP_GNU_addr_index] = "n",
        [DW_OP_constx] = "n", [DW_OP_GNU_const_index] = "n",
        [DW_OP_entry_value] = "n", [DW_OP_GNU_entry_value] = "n",
        [DW_OP_convert] = "n", [DW_OP_GNU_convert] = "n",
        [DW_OP_reinterpret] = "n", [DW_OP_GNU_reinterpret] = "n",
        [DW_OP_bregx] = "nn", [DW_OP_bit_piece] = "nn",
        [DW_OP_regval_type] = "nn", [DW_OP_GNU_regval_type] = "nn",
        [DW_OP_deref_type] = "1n", [DW_OP_GNU_deref_type] = "1n", [DW_OP_xderef_type] = "1n",
        [DW_OP_const_type] = "nc", [DW_OP_GNU_const_type] = "nc",
        [DW_OP_implicit_value] = "b",
        [DW_OP_call_ref] = "r", [DW_OP_GNU_variable_value] = "r",
        [DW_OP_implicit_pointer] = "rn", [DW_OP_GNU_implicit_pointer] = "rn",
        // clang-format on
    };
    if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
        return "n";
    return operands[code] ? operands[code] : "";
}

struct walk {
    struct merger *merger;
    struct dwarf_encoding encoding;
    enum dwarf_section section;
};

static void read_operands(const struct walk *walk, struct cursor *in, const char *kinds)
{
    for (; *kinds; kinds++) {
        if (*kinds == 'n') {
            dwarf_uleb(in);
        } else if (*kinds == 'b' || *kinds == 'c') {
            cursor_take(in, *kinds == 'b' ? dwarf_uleb(in) : cursor_u8(in));
        } else if (*kinds == 'r') {
            const struct merge_field field = {walk->section, in->at,
                                              merge_reference_size(walk->encoding)};
            if (cursor_take(in, field.size))
                merger_note_own_pointer(walk->merger, field);
        } else {
            cursor_take(in, *kinds == 'a' ? walk->encoding.address_size : (size_t)(*kinds - '0'));
        }
    }
}

/* Moves past an expression. One that is cut short is the debugger's to report. */
static void walk_expression(const struct walk *walk, struct cursor *section, uint64_t size)
{
    struct cursor in = *section;
    if (!cursor_take(section, size))
        return;
    for (in.size = section->at; cursor_left(&in) > 0;)
        read_operands(walk, &in, operands_of(cursor_u8(&in)));
}

/* These two read one item of a location list, and return false at its end. */
static bool walk_item_before_5(const struct walk *walk, struct cursor *in)
{
    const size_t size = walk->encoding.address_size;
    const uint64_t start = dwarf_word(in, size);
    const uint64_t end = dwarf_word(in, size);
    if (start == 0 && end == 0)
        return false;
    if (start != UINT64_MAX >> (64 - 8 * size))
        walk_expression(walk, in, cursor_u16(in));
    return true;
}

static bool walk_item(const struct walk *walk, struct cursor *in)
{
    static const char *const operands[] = {
        [DW_LLE_end_of_list] = "",      [DW_LLE_base_addressx] = "n", [DW_LLE_startx_endx] = "nn",
        [DW_LLE_startx_length] = "nn",  [DW_LLE_offset_pair] = "nn",  [DW_LLE_base_address] = "a",
        [DW_LLE_default_location] = "", [DW_LLE_start_end] = "aa",    [DW_LLE_start_length] = "an",
        [LLE_GNU_VIEW_PAIR] = "nn",
    };
    const uint8_t kind = cursor_u8(in);
    if (kind >= COUNT_OF(operands))
        cursor_fail(in);
    if (in->failed || kind == DW_LLE_end_of_list)
        return false;
    read_operands(walk, in, operands[kind]);
    if (kind != DW_LLE_base_addressx && kind != DW_LLE_base_address && kind != LLE_GNU_VIEW_PAIR)
        walk_expression(walk, in, dwarf_uleb(in));
    return true;
}

static struct dbgfs_error *walk_list(struct merger *merger, const struct merge_unit *unit,
                                     struct dwarf_value value)
{
    const struct dwarf_encoding encoding = unit->header.encoding;
    const struct walk walk = {merger, encoding, encoding.version < 5 ? DWARF_LOC : DWARF_LOCLISTS};
    struct cursor in = dwarf_section_cursor(&merger->debug.sections, walk.section);
    if (value.form == DW_FORM_loclistx) {
        cursor_seek(&in, unit->loclists_base + value.number * encoding.offset_size);
        value.number = unit->loclists_base + dwarf_word(&in, encoding.offset_size);
    }
    cursor_seek(&in, value.number);
    struct byte_set *seen = &merger->seen_locations[walk.section];
    if (!seen->words)
        byte_set_init(seen, in.size);
    for (bool more = true; more && !in.failed && !byte_set_has(seen, in.at);) {
        const size_t start = in.at;
        more = encoding.version < 5 ? walk_item_before_5(&walk, &in) : walk_item(&walk, &in);
        byte_set_add_range(seen, start, in.at);
    }
    if (in.failed)
        return dbgfs_error_new(DBGFS_CORRUPT, "corrupt DWARF location list at 0x%zx",
                               (size_t)value.number);
    return NULL;
}

static bool names_location_list(uint16_t name, uint16_t form, uint16_t version)
{
    if (form != DW_FORM_sec_offset && form != DW_FORM_loclistx && version >= 4)
        return false;
    return name == DW_AT_location || name == DW_AT_frame_base || name == DW_AT_string_length ||
           name == DW_AT_return_addr || name == DW_AT_segment || name == DW_AT_static_link ||
           name == DW_AT_use_location || name == DW_AT_vtable_elem_location ||
           (name == DW_AT_data_member_location && version >= 4);
}

struct dbgfs_error *merge_locations_walk(struct merger *merger, const struct merge_unit *unit,
                                         uint16_t name, struct dwarf_value value)
{
    const struct dwarf_encoding encoding = unit->header.encoding;
    if (!value.bytes)
        return names_location_list(name, value.form, encoding.version)
                   ? walk_list(merger, unit, value)
                   : NULL;
    /* Before DWARF 4, expressions are plain blocks. */
    if (value.form == DW_FORM_exprloc ||
        (encoding.version < 4 && name != DW_AT_const_value && name != DW_AT_discr_list)) {
        struct cursor in = unit->header.entries;
        cursor_seek(&in, (size_t)(value.bytes - in.data));
        walk_expression(&(struct walk){merger, encoding, unit->section}, &in, value.number);
    }
    return NULL;
}

struct dbgfs_error *merge_aranges_walk(struct merger *merger)
{
    struct cursor in = dwarf_section_cursor(&merger->debug.sections, DWARF_ARANGES);
    while (cursor_left(&in) > 0) {
        uint8_t offset_size;
        const uint64_t length = dwarf_length_read(&in, &offset_size);
        const struct merge_field field = {DWARF_ARANGES, in.at + 2, offset_size};
        if (cursor_take(&in, length) && length >= 2 + field.size)
            merger_note_own_pointer(merger, field);
    }
    return in.failed ? dbgfs_error_new(DBGFS_CORRUPT, "corrupt DWARF: .debug_aranges is cut short")
                     : NULL;
}
