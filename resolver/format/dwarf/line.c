#include "format/dwarf/line.h"

#include "base/path.h"

#include <inttypes.h>

struct header_reader {
    const struct dwarf_sections *sections;
    struct cursor in;
    struct dwarf_unit unit; /* Only its encoding is known. */
    VECTOR(const char *) directories;
};

static struct dwarf_value read_field(struct header_reader *reader, uint64_t form)
{
    const struct dwarf_spec spec = {.form = (uint16_t)form};
    const size_t start = reader->in.at;
    const struct dwarf_value value = dwarf_value_read(&reader->in, reader->unit.encoding, &spec);
    if (reader->in.at == start) /* A list of such fields could be endless. */
        cursor_fail(&reader->in);
    return value;
}

static const char *directory_at(const struct header_reader *reader, uint64_t index)
{
    return index < reader->directories.count ? reader->directories.items[index] : "";
}

static struct line_file read_entry(struct header_reader *reader, struct cursor formats)
{
    struct line_file file = {.name = "", .directory = ""};
    do {
        const uint64_t content = cursor_uleb(&formats);
        const struct dwarf_value field = read_field(reader, cursor_uleb(&formats));
        if (content == DW_LNCT_path) {
            const char *name = dwarf_string(reader->sections, &reader->unit, &field);
            file.name = name ? name : "";
        } else if (content == DW_LNCT_directory_index) {
            file.directory = directory_at(reader, field.number);
            file.in_comp_dir = field.number == 0;
        } else if (content == DW_LNCT_timestamp) {
            file.time = field.number;
        } else if (content == DW_LNCT_size) {
            file.size = field.number;
        } else if (content == DW_LNCT_MD5 && field.form == DW_FORM_data16) {
            file.md5 = field.bytes;
        }
    } while (cursor_left(&formats) > 0);
    return file;
}

/* The pairs of content type and form that describe each entry of the list that follows. */
static struct cursor read_formats(struct cursor *in)
{
    const uint8_t count = cursor_u8(in);
    struct cursor start = *in;
    for (int i = 0; i < 2 * count; i++)
        cursor_uleb(in);
    return cursor_split(&start, in->at - start.at);
}

static void read_lists(struct header_reader *reader, struct line_table *table)
{
    struct cursor formats = read_formats(&reader->in);
    for (uint64_t left = cursor_uleb(&reader->in); left > 0 && !reader->in.failed; left--) {
        const char *directory = read_entry(reader, formats).name;
        VECTOR_PUSH(&reader->directories, directory);
    }
    formats = read_formats(&reader->in);
    for (uint64_t left = cursor_uleb(&reader->in); left > 0 && !reader->in.failed; left--)
        VECTOR_PUSH(&table->files, read_entry(reader, formats));
}

static void read_lists_before_5(struct header_reader *reader, struct line_table *table)
{
    struct cursor *in = &reader->in;
    VECTOR_PUSH(&reader->directories, "");
    for (const char *name; *(name = cursor_string(in));)
        VECTOR_PUSH(&reader->directories, name);
    VECTOR_PUSH(&table->files, (struct line_file){.name = "", .directory = ""});
    for (const char *name; *(name = cursor_string(in));) {
        struct line_file file = {.name = name, .directory = directory_at(reader, cursor_uleb(in))};
        file.time = cursor_uleb(in);
        file.size = cursor_uleb(in);
        VECTOR_PUSH(&table->files, file);
    }
}

struct dbgfs_error *line_table_open(const struct dwarf_sections *sections, uint64_t offset,
                                    struct line_table *table)
{
    struct cursor section = dwarf_section_cursor(sections, DWARF_LINE);
    cursor_seek(&section, offset);
    struct header_reader reader = {.sections = sections};
    uint8_t *offset_size = &reader.unit.encoding.offset_size;
    struct cursor unit = cursor_split(&section, dwarf_length_read(&section, offset_size));
    *table = (struct line_table){.version = cursor_u16(&unit), .end = section.at};
    if (table->version >= 5)
        cursor_take(&unit, 2); /* The sizes of addresses and segment selectors. */
    reader.in = cursor_split(&unit, cursor_number(&unit, *offset_size));
    table->program = unit;

    struct cursor *in = &reader.in;
    table->instruction_size = cursor_u8(in);
    cursor_take(in, table->version >= 4 ? 2 : 1); /* Operations per instruction, and is_stmt. */
    table->line_base = (int8_t)cursor_u8(in);
    table->line_range = cursor_u8(in);
    table->opcode_base = cursor_u8(in);
    table->operand_counts = cursor_take(in, table->opcode_base - 1U);
    if (table->version >= 5)
        read_lists(&reader, table);
    else
        read_lists_before_5(&reader, table);
    free(reader.directories.items);
    if (in->failed || table->version < 2 || table->version > 5 || table->line_range == 0)
        return dbgfs_error_new(DBGFS_CORRUPT, "corrupt DWARF: bad line table at 0x%" PRIx64,
                               offset);
    return NULL;
}

void line_table_close(struct line_table *table)
{
    free(table->files.items);
    *table = (struct line_table){0};
}

char *line_file_path(const struct line_file *file, const char *comp_dir)
{
    AUTO_FREE char *path = path_join(file->directory, file->name);
    return path_join(file->in_comp_dir ? "" : comp_dir, path);
}
