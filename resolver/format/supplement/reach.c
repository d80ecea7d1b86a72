/* Finding what a debug file needs of its supplementary file. */
#include "format/supplement/merger.h"

#include <inttypes.h>

static struct dbgfs_error *corrupt(enum dwarf_section target, uint64_t offset, const char *what)
{
    return dbgfs_error_new(DBGFS_CORRUPT,
                           "corrupt DWARF: offset 0x%" PRIx64 " of the supplementary file's %s %s",
                           offset, dwarf_section_name(target, false), what);
}

/* One string may be the tail of another, and stays so. */
static struct dbgfs_error *keep_string(struct merger *merger, enum dwarf_section target,
                                       size_t offset)
{
    const struct buffer *strings = &merger->supplement.sections.bytes[target];
    struct byte_set *kept = &merger->kept[target];
    for (size_t at = offset; at < strings->count; at++) {
        const bool is_last = strings->items[at] == '\0' || byte_set_has(kept, at);
        byte_set_add(kept, at);
        if (is_last)
            return NULL;
    }
    return corrupt(target, offset, "is a string with no end");
}

struct dbgfs_error *merger_keep(struct merger *merger, enum dwarf_section target, uint64_t offset)
{
    if (offset >= merger->kept[target].size)
        return corrupt(target, offset, "is past its end");
    if (target == DWARF_STR || target == DWARF_LINE_STR)
        return keep_string(merger, target, offset);
    if (target == DWARF_INFO) {
        const struct dwarf_unit *unit = &merge_unit_at(&merger->supplement, offset)->header;
        byte_set_add_range(&merger->kept[target], unit->offset, unit->end);
    }
    VECTOR_PUSH(&merger->pending, (struct merge_part){target, offset});
    return NULL;
}

static struct dbgfs_error *walk_part(struct merger *merger, struct merge_part part)
{
    struct merge_file *file = &merger->supplement;
    if (part.section == DWARF_INFO)
        return merge_unit_walk(merger, file, merge_unit_at(file, part.offset));

    struct byte_set *kept = &merger->kept[part.section];
    if (byte_set_has(kept, part.offset))
        return NULL;
    struct cursor in = dwarf_section_cursor(&file->sections, part.section);
    cursor_seek(&in, part.offset);
    TRY((part.section == DWARF_LINE ? merge_lines_walk : merge_macros_walk)(merger, file, &in));
    for (size_t at = part.offset; at < in.at; at++) {
        if (byte_set_has(kept, at))
            return corrupt(part.section, part.offset, "starts a table that overlaps another");
        byte_set_add(kept, at);
    }
    return NULL;
}

struct dbgfs_error *merger_reach(struct merger *merger)
{
    struct merge_file *debug = &merger->debug;
    for (enum dwarf_section i = 0; i < DWARF_SECTION_COUNT; i++)
        byte_set_init(&merger->kept[i], merger->supplement.sections.bytes[i].count);
    byte_set_init(&debug->grown, debug->sections.bytes[DWARF_INFO].count);
    byte_set_init(&merger->supplement.grown, merger->kept[DWARF_INFO].size);
    if (merger->entries_move)
        TRY(merge_aranges_walk(merger));
    VECTOR_EACH(unit, &debug->units)
        TRY(merge_unit_walk(merger, debug, unit));
    TRY(merge_lines_walk_used(merger));
    for (struct cursor in = dwarf_section_cursor(&debug->sections, DWARF_MACRO); cursor_left(&in);)
        TRY(merge_macros_walk(merger, debug, &in));
    while (merger->pending.count > 0)
        TRY(dbgfs_error_wrap(walk_part(merger, merger->pending.items[--merger->pending.count]),
                             "supplementary file"));
    return NULL;
}
