/* The lists of .debug_macro, in DWARF 5's form and in GNU's version 4, which has the same codes. */
#include "format/supplement/follow.h"

enum {
    HAS_WIDE_OFFSETS = 1,
    HAS_LINE_TABLE = 2,
    HAS_OPERAND_TABLE = 4,
    SUP_TO_LOCAL = DW_MACRO_define_sup - DW_MACRO_define_strp,
};

struct list {
    struct merger *merger;
    struct merge_file *file;
    struct cursor *in;
    uint8_t offset_size;
};

static struct dbgfs_error *read_offset(const struct list *list, enum dwarf_section target,
                                       bool is_remote)
{
    const struct merge_field field = {DWARF_MACRO, list->in->at, list->offset_size};
    const uint64_t offset = dwarf_word(list->in, list->offset_size);
    if (list->in->failed || !(is_remote || list->file->is_supplement))
        return NULL;
    return merger_follow(list->merger, list->file, field, target, offset);
}

static struct dbgfs_error *read_operands(const struct list *list, uint8_t code)
{
    struct cursor *in = list->in;
    const bool is_supplement = list->file->is_supplement;
    const bool is_remote =
        !is_supplement && code >= DW_MACRO_define_sup && code <= DW_MACRO_import_sup;
    if (is_remote) {
        code = (uint8_t)(code - SUP_TO_LOCAL);
        list->file->sections.bytes[DWARF_MACRO].items[in->at - 1] = code;
    }
    switch (code) {
    case DW_MACRO_define:
    case DW_MACRO_undef:
        cursor_uleb(in);
        cursor_string(in);
        return NULL;
    case DW_MACRO_define_strp:
    case DW_MACRO_undef_strp:
        cursor_uleb(in);
        return read_offset(list, DWARF_STR, is_remote);
    case DW_MACRO_import:
        return read_offset(list, DWARF_MACRO, is_remote);
    case DW_MACRO_define_strx:
    case DW_MACRO_undef_strx:
    case DW_MACRO_start_file:
        cursor_uleb(in);
        cursor_uleb(in);
        if (is_supplement && code != DW_MACRO_start_file)
            cursor_fail(in);
        return NULL;
    case DW_MACRO_end_file:
        return NULL;
    default:
        cursor_fail(in);
        return NULL;
    }
}

struct dbgfs_error *merge_macros_walk(struct merger *merger, struct merge_file *file,
                                      struct cursor *in)
{
    const size_t offset = in->at;
    const uint16_t version = cursor_u16(in);
    const uint8_t flags = cursor_u8(in);
    if (version < 4 || version > 5 || flags & HAS_OPERAND_TABLE)
        cursor_fail(in);
    const struct list list = {merger, file, in, flags & HAS_WIDE_OFFSETS ? 8 : 4};
    if (flags & HAS_LINE_TABLE)
        TRY(read_offset(&list, DWARF_LINE, false));
    for (uint8_t code; (code = cursor_u8(in)) != 0;)
        TRY(read_operands(&list, code));
    if (in->failed)
        return dbgfs_error_new(DBGFS_CORRUPT, "corrupt or unknown DWARF macros at 0x%zx", offset);
    return NULL;
}
