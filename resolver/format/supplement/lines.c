/* The headers of line tables, which hold the names of files. */
#include "format/supplement/follow.h"

struct line_header {
    struct dwarf_encoding encoding;
    size_t body;          /* Where the table's length counts from. */
    struct cursor fields; /* Those after the header's length, by their section offsets. */
};

static struct line_header read_header(struct cursor *section)
{
    struct line_header header = {0};
    const uint64_t length = dwarf_length_read(section, &header.encoding.offset_size);
    struct cursor in = *section;
    header.body = in.at;
    cursor_take(section, length);
    in.size = section->at;
    header.encoding.version = cursor_u16(&in);
    if (header.encoding.version >= 5)
        cursor_take(&in, 2); /* The sizes of addresses and segment selectors. */
    const uint64_t size = dwarf_word(&in, header.encoding.offset_size);
    header.fields = in;
    cursor_take(&in, size);
    header.fields.size = in.at;
    if (section->failed || in.failed || header.encoding.version < 2 || header.encoding.version > 5)
        cursor_fail(&header.fields);
    return header;
}

/* Walks DWARF 5's list of directories or of files. */
static struct dbgfs_error *walk_list(struct merger *merger, struct merge_file *file,
                                     struct line_header *header)
{
    struct cursor *in = &header->fields;
    struct dwarf_spec columns[UINT8_MAX];
    const uint8_t column_count = cursor_u8(in);
    for (size_t i = 0; i < column_count; i++) {
        cursor_uleb(in);
        const size_t at = in->at;
        columns[i] = (struct dwarf_spec){.form = (uint16_t)cursor_uleb(in)};
        /* Both codes take one byte. GNU's form is not allowed here. */
        if (columns[i].form == DW_FORM_strp_sup)
            file->sections.bytes[DWARF_LINE].items[at] ^= DW_FORM_strp_sup ^ DW_FORM_strp;
        else if (columns[i].form == DW_FORM_indirect || columns[i].form == DW_FORM_GNU_strp_alt)
            cursor_fail(in);
    }
    for (uint64_t left = cursor_uleb(in); left > 0 && column_count > 0; left--) {
        for (size_t i = 0; i < column_count; i++) {
            const struct dwarf_value value = dwarf_value_read(in, header->encoding, &columns[i]);
            const struct merge_field field = {DWARF_LINE, value.at, in->at - value.at};
            if (in->failed || field.size == 0) {
                cursor_fail(in);
                return NULL;
            }
            TRY(merger_follow_string(merger, file, field, value));
        }
    }
    return NULL;
}

static struct dbgfs_error *corrupt(size_t offset)
{
    return dbgfs_error_new(DBGFS_CORRUPT, "corrupt DWARF line table at 0x%zx", offset);
}

struct dbgfs_error *merge_lines_walk(struct merger *merger, struct merge_file *file,
                                     struct cursor *in)
{
    const size_t offset = in->at;
    struct line_header header = read_header(in);
    if (header.encoding.version == 5) {
        cursor_take(&header.fields, 5); /* How to run the program. */
        const uint8_t opcode_base = cursor_u8(&header.fields);
        cursor_take(&header.fields, opcode_base - 1U);
        TRY(walk_list(merger, file, &header));
        TRY(walk_list(merger, file, &header));
    }
    return header.fields.failed ? corrupt(offset) : NULL;
}

static int by_offset(const void *a, const void *b)
{
    return COMPARE(((const struct merge_line_use *)a)->offset,
                   ((const struct merge_line_use *)b)->offset);
}

struct dbgfs_error *merge_lines_walk_used(struct merger *merger)
{
    VECTOR_SORT(&merger->line_uses, by_offset);
    struct cursor in = dwarf_section_cursor(&merger->debug.sections, DWARF_LINE);
    VECTOR_EACH(use, &merger->line_uses) {
        if (use > merger->line_uses.items && use->offset == use[-1].offset)
            continue;
        if (use->offset < in.at || use->offset > in.size)
            return corrupt(use->offset);
        cursor_seek(&in, use->offset);
        TRY(merge_lines_walk(merger, &merger->debug, &in));
    }
    return NULL;
}

/* Returns the offset of the copy. */
static size_t copy_header(struct dwarf_sections *sections, size_t offset)
{
    struct cursor in = dwarf_section_cursor(sections, DWARF_LINE);
    cursor_seek(&in, offset);
    const struct line_header header = read_header(&in);
    const size_t size = header.fields.size - offset;
    struct buffer *lines = &sections->bytes[DWARF_LINE];
    VECTOR_RESERVE(lines, size);
    uint8_t *copy = memcpy(lines->items + lines->count, lines->items + offset, size);
    number_store(copy + (header.body - offset) - header.encoding.offset_size,
                 header.fields.size - header.body, header.encoding.offset_size, sections->order);
    lines->count += size;
    return lines->count - size;
}

/*
 * dwz lets a partial unit use the line table of a compile unit, for its file names. lldb then
 * takes the table's rows for the partial unit's addresses, and finds no functions there.
 */
void merge_lines_copy_headers(struct merger *merger)
{
    uint64_t original = UINT64_MAX;
    size_t copy = 0;
    VECTOR_EACH(use, &merger->line_uses) {
        if (!use->wants_no_rows)
            continue;
        if (use->offset != original)
            copy = copy_header(&merger->debug.sections, use->offset);
        original = use->offset;
        struct merge_field field = use->field;
        field.at = merger_place(merger, &merger->debug, field.at);
        merge_field_store(&merger->debug, field, copy);
    }
}
