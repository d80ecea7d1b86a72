/* The value of one attribute, in any form. Inline, because every walk over DWARF is made of this.
 */
#pragma once

#include "format/cursor.h"

#include <dwarf.h>

#define DWARF_INLINE static inline __attribute__((always_inline))

/* What decides the sizes of forms. */
struct dwarf_encoding {
    uint16_t version;
    uint8_t address_size; /* At most 8. */
    uint8_t offset_size;  /* 4 or 8. */
};

/* One attribute of an abbreviation. */
struct dwarf_spec {
    uint16_t name;
    uint16_t form;
    int64_t constant; /* For DW_FORM_implicit_const. */
};

struct dwarf_value {
    uint16_t form; /* Never DW_FORM_indirect. */
    /* Where the value starts in the cursor, after any indirect form. It ends where reading does. */
    size_t at;
    /* The number as stored, a signed one extended; where there are `bytes`, how many. */
    uint64_t number;
    /* For blocks, DW_FORM_data16 and DW_FORM_string (whose NUL is not counted); else NULL. */
    const uint8_t *bytes;
};

/* cursor_uleb, with the usual case of one byte first. */
DWARF_INLINE uint64_t dwarf_uleb(struct cursor *in)
{
    if (__builtin_expect(in->at < in->size && in->data[in->at] < 0x80, 1))
        return in->data[in->at++];
    return cursor_uleb(in);
}

/* cursor_number for a size that is not a constant, and is usually 4 or 8. */
DWARF_INLINE uint64_t dwarf_word(struct cursor *in, size_t size)
{
    if (size == 4)
        return cursor_u32(in);
    return size == 8 ? cursor_u64(in) : cursor_number(in, size);
}

DWARF_INLINE struct dwarf_value dwarf_block(struct cursor *in, struct dwarf_value value,
                                            uint64_t size)
{
    value.bytes = cursor_take(in, size);
    value.number = value.bytes ? size : 0;
    return value;
}

/* Reads or, if the result is unused, skips a value. An unknown form fails the cursor. */
DWARF_INLINE struct dwarf_value dwarf_value_read(struct cursor *in, struct dwarf_encoding encoding,
                                                 const struct dwarf_spec *spec)
{
    uint64_t form = spec->form;
    while (__builtin_expect(form == DW_FORM_indirect, 0))
        form = cursor_uleb(in);
    struct dwarf_value value = {.form = (uint16_t)form, .at = in->at};
    switch (form) {
    case DW_FORM_flag_present:
        value.number = 1;
        break;
    case DW_FORM_implicit_const:
        value.number = (uint64_t)(spec->form == form ? spec->constant : cursor_sleb(in));
        break;
    case DW_FORM_data1:
    case DW_FORM_flag:
    case DW_FORM_ref1:
    case DW_FORM_strx1:
    case DW_FORM_addrx1:
        value.number = cursor_u8(in);
        break;
    case DW_FORM_data2:
    case DW_FORM_ref2:
    case DW_FORM_strx2:
    case DW_FORM_addrx2:
        value.number = cursor_u16(in);
        break;
    case DW_FORM_strx3:
    case DW_FORM_addrx3:
        value.number = cursor_number(in, 3);
        break;
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
    case DW_FORM_strx4:
    case DW_FORM_addrx4:
        value.number = cursor_u32(in);
        break;
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sup8:
    case DW_FORM_ref_sig8:
        value.number = cursor_u64(in);
        break;
    case DW_FORM_addr:
        value.number = dwarf_word(in, encoding.address_size);
        break;
    case DW_FORM_ref_addr:
        value.number =
            dwarf_word(in, encoding.version == 2 ? encoding.address_size : encoding.offset_size);
        break;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_sec_offset:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
        value.number = dwarf_word(in, encoding.offset_size);
        break;
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
        value.number = dwarf_uleb(in);
        break;
    case DW_FORM_sdata:
        value.number = (uint64_t)cursor_sleb(in);
        break;
    case DW_FORM_string:
        value.bytes = (const uint8_t *)cursor_string(in);
        value.number = in->failed ? 0 : in->at - value.at - 1;
        break;
    case DW_FORM_block:
    case DW_FORM_exprloc:
        return dwarf_block(in, value, dwarf_uleb(in));
    case DW_FORM_block1:
        return dwarf_block(in, value, cursor_u8(in));
    case DW_FORM_block2:
        return dwarf_block(in, value, cursor_u16(in));
    case DW_FORM_block4:
        return dwarf_block(in, value, cursor_u32(in));
    case DW_FORM_data16:
        return dwarf_block(in, value, 16);
    default:
        cursor_fail(in);
    }
    return value;
}

/* Whether the number is an index into the unit's string offsets. */
static inline bool dwarf_form_is_string_index(uint16_t form)
{
    return form == DW_FORM_strx || form == DW_FORM_GNU_str_index ||
           (form >= DW_FORM_strx1 && form <= DW_FORM_strx4);
}

/* Whether the number is the offset of an entry from the start of its unit. */
static inline bool dwarf_form_is_unit_reference(uint16_t form)
{
    return form >= DW_FORM_ref1 && form <= DW_FORM_ref_udata;
}
