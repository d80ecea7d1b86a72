/* Putting what was reached in its new place. */
#include "format/supplement/merger.h"

#include <inttypes.h>
#include <sys/param.h>

static size_t place_kept(const struct merger *merger, enum dwarf_section section, size_t offset)
{
    const struct byte_set *kept = &merger->kept[section];
    return merger->base[section] + byte_set_rank(kept, MIN(offset, kept->size));
}

size_t merger_place(const struct merger *merger, const struct merge_file *file, size_t offset)
{
    return (file->is_supplement ? place_kept(merger, DWARF_INFO, offset) : offset) +
           byte_set_rank(&file->grown, MIN(offset, file->grown.size));
}

/* Adjusts, and forgets, the `pointers` in `bytes`. They point into `target` of `file`. */
static void adjust(const struct merger *merger, struct buffer *bytes, struct byte_set *pointers,
                   const struct merge_file *file, enum dwarf_section target)
{
    const enum byte_order order = merger->debug.sections.order;
    for (size_t at = 0; (at = byte_set_find(pointers, at, true)) < pointers->size; at++) {
        struct cursor field = cursor_over(bytes->items + at, 4, order);
        const size_t old = cursor_u32(&field);
        number_store(bytes->items + at,
                     target == DWARF_INFO ? merger_place(merger, file, old)
                                          : place_kept(merger, target, old),
                     4, order);
    }
    byte_set_clear(pointers);
}

static void adjust_section(struct merger *merger, enum dwarf_section section)
{
    struct merge_file *debug = &merger->debug;
    struct merge_file *supplement = &merger->supplement;
    struct buffer *own = &debug->sections.bytes[section];
    adjust(merger, own, &merger->own_pointers[section], debug, DWARF_INFO);
    for (enum dwarf_section target = 0; target < DWARF_SECTION_COUNT; target++) {
        adjust(merger, own, &debug->pointers[section][target], supplement, target);
        adjust(merger, &supplement->sections.bytes[section], &supplement->pointers[section][target],
               supplement, target);
    }
}

/* A unit on its way to `out`, which has its bytes up to `done`. */
struct copy {
    const struct merge_file *file;
    const struct dwarf_unit *unit;
    struct buffer *out;
    size_t done;
    size_t earlier_growth; /* In the units before it. */
};

static void copy_until(struct copy *copy, size_t end)
{
    buffer_append(copy->out, copy->unit->entries.data + copy->done, end - copy->done);
    copy->done = end;
}

static size_t place_in_unit(const struct copy *copy, size_t offset)
{
    return offset + byte_set_rank(&copy->file->grown, copy->unit->offset + offset) -
           copy->earlier_growth;
}

/* Replaces a reference within the unit, which ends at `end`. False if it does not fit. */
static bool copy_reference(struct copy *copy, struct dwarf_value value, size_t end)
{
    if (value.number >= copy->unit->end - copy->unit->offset)
        return false;
    uint64_t offset = place_in_unit(copy, value.number);
    copy_until(copy, value.at);
    copy->done = end;
    size_t size = end - value.at;
    if (value.form != DW_FORM_ref_udata) {
        buffer_append_number(copy->out, offset, size, copy->file->sections.order);
        return size >= 4 || offset >> 8 * size == 0;
    }
    /* Padded to the size that was planned. */
    for (size += merge_reference_grows(value.number, size); size-- > 0; offset >>= 7)
        VECTOR_PUSH(copy->out, (uint8_t)((offset & 0x7f) | (size > 0 ? 0x80 : 0)));
    return offset == 0;
}

static struct dbgfs_error *copy_with_language(const struct merge_file *file,
                                              const struct merge_unit *unit, struct buffer *out)
{
    const struct dwarf_unit *header = &unit->header;
    const size_t start = out->count;
    struct copy copy = {file, header, out, header->offset,
                        byte_set_rank(&file->grown, header->offset)};
    struct cursor in = header->entries;
    bool fits = true;
    for (bool is_root = true; cursor_left(&in) > 0; is_root = false) {
        const struct dwarf_abbrev *abbrev = dwarf_entry_start(&in, &unit->table->abbrevs);
        for (size_t i = 0; abbrev && i < abbrev->count; i++) {
            const struct dwarf_value value =
                dwarf_value_read(&in, header->encoding, &abbrev->specs[i]);
            if (dwarf_form_is_unit_reference(value.form) && !in.failed)
                fits &= copy_reference(&copy, value, in.at);
        }
        if (is_root) {
            copy_until(&copy, in.at);
            VECTOR_PUSH(out, DW_LANG_C_plus_plus);
        }
    }
    copy_until(&copy, header->end);
    if (!fits || out->count - start != place_in_unit(&copy, header->end - header->offset))
        return dbgfs_error_new(DBGFS_CORRUPT,
                               "corrupt DWARF unit at 0x%" PRIx64 ": a reference is out of range",
                               header->offset);
    const size_t size = header->encoding.offset_size;
    const size_t body = start + merge_length_size(header->encoding);
    number_store(out->items + body - size, out->count - body, size, file->sections.order);
    return NULL;
}

static struct dbgfs_error *append_units(struct merge_file *file, struct buffer *out)
{
    VECTOR_EACH(unit, &file->units) {
        const struct dwarf_unit *header = &unit->header;
        if (unit->is_reached && unit->gains_language)
            TRY(copy_with_language(file, unit, out));
        else if (unit->is_reached && unit->section == DWARF_INFO)
            buffer_append(out, header->entries.data + header->offset, header->end - header->offset);
    }
    buffer_clear(&file->sections.bytes[DWARF_INFO]);
    return NULL;
}

static struct dbgfs_error *join_units(struct merger *merger)
{
    struct buffer *own = &merger->debug.sections.bytes[DWARF_INFO];
    if (merger->entries_move) {
        AUTO_BUFFER struct buffer moved = {0};
        TRY(append_units(&merger->debug, &moved));
        *own = TAKE(moved);
    }
    return dbgfs_error_wrap(append_units(&merger->supplement, own), "supplementary file");
}

static void append_kept(struct merger *merger, enum dwarf_section section)
{
    const struct byte_set *kept = &merger->kept[section];
    struct buffer *from = &merger->supplement.sections.bytes[section];
    struct buffer *to = &merger->debug.sections.bytes[section];
    for (size_t start, end = 0; (start = byte_set_find(kept, end, true)) < kept->size;) {
        end = byte_set_find(kept, start, false);
        buffer_append(to, from->items + start, end - start);
    }
    buffer_clear(from);
}

struct dbgfs_error *merger_join(struct merger *merger)
{
    byte_set_count(&merger->debug.grown);
    byte_set_count(&merger->supplement.grown);
    for (enum dwarf_section i = 0; i < DWARF_SECTION_COUNT; i++) {
        merger->base[i] = merger->debug.sections.bytes[i].count;
        byte_set_count(&merger->kept[i]);
    }
    merger->base[DWARF_INFO] = merger_place(merger, &merger->debug, merger->base[DWARF_INFO]);
    for (enum dwarf_section i = 0; i < DWARF_SECTION_COUNT; i++) {
        adjust_section(merger, i);
        if (i != DWARF_INFO)
            append_kept(merger, i);
    }
    return join_units(merger);
}
