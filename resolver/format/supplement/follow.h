/* Noting the fields whose offsets will change. Inline, because most entries have some. */
#pragma once

#include "format/supplement/merger.h"

DWARF_INLINE void merge_field_note(const struct merge_file *file, struct merge_field field,
                                   struct byte_set *pointers)
{
    if (!pointers->words)
        byte_set_init(pointers, file->sections.bytes[field.section].count);
    /* Offsets stay below 4 GiB, so only the low half of a wide field changes. */
    byte_set_add(pointers, field.at + (file->sections.order == ORDER_BIG ? field.size - 4 : 0));
}

/* Notes that `field` of the debug file points at its own .debug_info. */
DWARF_INLINE void merger_note_own_pointer(struct merger *merger, struct merge_field field)
{
    if (field.size >= 4)
        merge_field_note(&merger->debug, field, &merger->own_pointers[field.section]);
}

/* Notes that `field` of `file` points at `offset` in the supplementary file's `target`. */
DWARF_INLINE struct dbgfs_error *merger_follow(struct merger *merger, struct merge_file *file,
                                               struct merge_field field, enum dwarf_section target,
                                               uint64_t offset)
{
    merge_field_note(file, field, &file->pointers[field.section][target]);
    const struct byte_set *kept = &merger->kept[target];
    if (offset < kept->size && byte_set_has(kept, offset))
        return NULL;
    return merger_keep(merger, target, offset);
}

/* Follows `value` if it names a string of the supplementary file. */
DWARF_INLINE struct dbgfs_error *merger_follow_string(struct merger *merger,
                                                      struct merge_file *file,
                                                      struct merge_field field,
                                                      struct dwarf_value value)
{
    const bool is_remote = value.form == DW_FORM_strp_sup || value.form == DW_FORM_GNU_strp_alt;
    if (is_remote && file->is_supplement)
        return dbgfs_error_new(DBGFS_CORRUPT, "corrupt DWARF: a string is in yet another file");
    if (is_remote || (file->is_supplement && value.form == DW_FORM_strp))
        return merger_follow(merger, file, field, DWARF_STR, value.number);
    if (file->is_supplement && value.form == DW_FORM_line_strp)
        return merger_follow(merger, file, field, DWARF_LINE_STR, value.number);
    return NULL;
}
