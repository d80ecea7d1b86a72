#include "format/gsym/write.h"

#include "base/parallel.h"
#include "format/gsym/encode.h"
#include "format/gsym/gsym.h"
#include "format/gsym/tables.h"

#include <sys/param.h>

enum {
    CHUNK_FUNCTIONS = 128,
    RECORD_ALIGNMENT = 4,
};

struct index_entry {
    uint64_t address;
    size_t offset; /* Of the record, in its chunk. */
};

/* The records of neighbouring functions, which one thread encodes. */
struct chunk {
    struct buffer records;
    VECTOR(struct index_entry) entries;
};

struct writer {
    const struct layout *layout;
    struct tables tables;
    VECTOR(struct chunk) chunks;
};

static void writer_clear(struct writer *writer)
{
    tables_clear(&writer->tables);
    VECTOR_EACH(chunk, &writer->chunks) {
        buffer_clear(&chunk->records);
        free(chunk->entries.items);
    }
    free(writer->chunks.items);
}

static void put(struct buffer *out, uint64_t number, size_t size)
{
    buffer_append_number(out, number, size, ORDER_LITTLE);
}

static void pad(struct buffer *out)
{
    put(out, 0, align_up(out->count, RECORD_ALIGNMENT) - out->count);
}

static void start_record(struct chunk *chunk, struct address_range range, uint32_t name)
{
    VECTOR_PUSH(&chunk->entries, (struct index_entry){range.start, chunk->records.count});
    put(&chunk->records, range.end - range.start, 4);
    put(&chunk->records, name, 4);
}

/* Adds the part if it has contents, and empties them. */
static void add_part(struct chunk *chunk, enum gsym_part type, struct buffer *contents)
{
    if (contents->count == 0)
        return;
    put(&chunk->records, type, 4);
    put(&chunk->records, contents->count, 4);
    buffer_append(&chunk->records, contents->items, contents->count);
    contents->count = 0;
}

static void end_record(struct chunk *chunk)
{
    put(&chunk->records, GSYM_PART_END, 8);
    pad(&chunk->records);
}

/*
 * Other names are entries of their own, because LLVM 19 and older cannot dump a function that has
 * LLVM 20's part for merged functions. Of the entries for an address, LLVM 14 takes the last and
 * LLVM 19 the first, so the full record is at both ends.
 */
static void add_aliases(const struct writer *writer, const struct function *function,
                        struct chunk *chunk)
{
    if (function->alias_count == 0)
        return;
    const size_t full = chunk->entries.count - 1;
    CLEANUP(number_map_clear) struct number_map written = {0};
    number_map_set(&written, function->name_offset, true);
    for (uint32_t i = 0; i < function->alias_count; i++) {
        const char *alias = writer->layout->aliases.items[function->first_alias + i];
        const uint32_t name = tables_name_offset(&writer->tables, alias);
        if (number_map_get(&written, name))
            continue;
        number_map_set(&written, name, true);
        start_record(chunk, function->range, name);
        end_record(chunk);
    }
    if (written.count > 1)
        VECTOR_PUSH(&chunk->entries, chunk->entries.items[full]);
}

static struct dbgfs_error *encode_chunk(void *context, size_t index)
{
    const struct writer *writer = context;
    const struct layout *layout = writer->layout;
    struct chunk chunk = {0};
    CLEANUP(inline_scratch_clear) struct inline_scratch scratch = {0};
    AUTO_BUFFER struct buffer part = {0};
    const size_t count = layout->functions.count;
    for (size_t i = index * CHUNK_FUNCTIONS; i < MIN(count, (index + 1) * CHUNK_FUNCTIONS); i++) {
        const struct function *function = &layout->functions.items[i];
        start_record(&chunk, function->range, function->name_offset);
        encode_lines(layout, function, i + 1 < count ? function[1].range.start : UINT64_MAX, &part);
        add_part(&chunk, GSYM_PART_LINES, &part);
        encode_inlines(function, &scratch, &part);
        add_part(&chunk, GSYM_PART_INLINES, &part);
        end_record(&chunk);
        add_aliases(writer, function, &chunk);
    }
    writer->chunks.items[index] = chunk;
    return NULL;
}

/* The header and the tables before the strings. */
static struct dbgfs_error *encode_index(const struct writer *writer, const struct image *image,
                                        struct buffer *out)
{
    const struct function *functions = writer->layout->functions.items;
    const uint64_t base = MIN(image->base_address, functions[0].range.start);
    const uint64_t span = functions[writer->layout->functions.count - 1].range.start - base;
    const size_t width = span > UINT32_MAX ? 8 : span > UINT16_MAX ? 4 : 2;
    uint64_t count = 0;
    VECTOR_EACH(chunk, &writer->chunks)
        count += chunk->entries.count;
    const struct tables *tables = &writer->tables;
    const uint64_t strings_offset =
        align_up(GSYM_HEADER_SIZE + count * width, 4) + count * 4 + 4 + tables->files.count;

    put(out, GSYM_MAGIC, 4);
    put(out, GSYM_VERSION, 2);
    put(out, width, 1);
    put(out, MIN(image->id.size, GSYM_UUID_MAX), 1);
    put(out, base, 8);
    put(out, count, 4);
    put(out, strings_offset, 4);
    put(out, tables->strings.count, 4);
    for (size_t i = 0; i < GSYM_UUID_MAX; i++)
        put(out, i < image->id.size ? image->id.bytes[i] : 0, 1);

    VECTOR_EACH(chunk, &writer->chunks)
        VECTOR_EACH(entry, &chunk->entries)
            put(out, entry->address - base, width);
    pad(out);
    uint64_t offset = strings_offset + tables->strings.count;
    VECTOR_EACH(chunk, &writer->chunks) {
        VECTOR_EACH(entry, &chunk->entries)
            put(out, offset + entry->offset, 4);
        offset += chunk->records.count;
    }
    put(out, tables->files.count / GSYM_FILE_ENTRY_SIZE, 4);
    buffer_append(out, tables->files.items, tables->files.count);
    return offset > UINT32_MAX ? dbgfs_error_new(DBGFS_LIMIT, "the GSYM would pass 4 GiB") : NULL;
}

struct dbgfs_error *gsym_write(const struct image *image, struct layout *layout,
                               uint64_t input_size, int fd)
{
    CLEANUP(writer_clear) struct writer writer = {.layout = layout};
    TRY(tables_fill(&writer.tables, layout, input_size));
    pad(&writer.tables.strings);
    for (size_t i = 0; i < layout->functions.count; i += CHUNK_FUNCTIONS)
        VECTOR_PUSH(&writer.chunks, (struct chunk){0});
    TRY(parallel_for(writer.chunks.count, encode_chunk, &writer));

    AUTO_BUFFER struct buffer index = {0};
    TRY(encode_index(&writer, image, &index));
    struct file_position position = {.fd = fd};
    TRY(file_sink(&position, index.items, index.count));
    TRY(file_sink(&position, writer.tables.strings.items, writer.tables.strings.count));
    VECTOR_EACH(chunk, &writer.chunks)
        TRY(file_sink(&position, chunk->records.items, chunk->records.count));
    return NULL;
}
