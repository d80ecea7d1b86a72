#include "format/gsym/reader.h"

#include "base/fast_search.h"

#include <sys/param.h>

enum {
    WINDOW_SIZE = 1024,
    MAX_RECORD_SIZE = 32 << 20,
    PREFETCH_SIZE = 1024,
};

/* The bytes of an extent that were read last. */
struct window {
    struct extent extent;
    uint64_t offset;
    struct buffer bytes;
};

struct gsym_reader {
    struct gsym_header header;
    struct buffer addresses;
    struct buffer record_offsets;
    struct window records;
    struct window files;
    struct window strings;

    struct gsym_record **decoded; /* For each entry, or NULL. */
    VECTOR(size_t) cached;        /* The entries that have one. */
    size_t cache_size, cache_limit;
};

static struct dbgfs_error *corrupt(const char *what)
{
    return dbgfs_error_new(DBGFS_CORRUPT, "corrupt GSYM file: %s", what);
}

/* Gives a cursor over `size` bytes or more from `offset` on, good until the next call. */
static struct dbgfs_error *look(const struct gsym_reader *reader, struct window *window,
                                uint64_t offset, uint64_t size, struct cursor *in)
{
    if (offset > window->extent.size || size > window->extent.size - offset)
        return corrupt("it is cut short, or an offset is wrong");
    if (offset < window->offset || offset + size > window->offset + window->bytes.count) {
        window->offset = offset;
        window->bytes.count = 0;
        TRY(extent_load(window->extent, offset,
                        MIN(size + WINDOW_SIZE, window->extent.size - offset), &window->bytes));
    }
    *in = cursor_over_buffer(&window->bytes, reader->header.order);
    cursor_seek(in, offset - window->offset);
    return NULL;
}

struct dbgfs_error *gsym_reader_open(struct extent file, struct gsym_reader **result)
{
    AUTO(gsym_reader_close) struct gsym_reader *reader = NEW(struct gsym_reader);
    const struct gsym_header *header = &reader->header;
    TRY(gsym_read_header(file, &reader->header));
    const uint64_t count = header->function_count;
    const uint64_t offsets = align_up(GSYM_HEADER_SIZE + count * header->address_size, 4);
    const uint64_t files = offsets + count * 4;
    reader->records.extent = file;
    struct cursor in = cursor_over(NULL, 0, ORDER_LITTLE);
    TRY(look(reader, &reader->records, files, 4, &in));
    TRY(extent_slice(file, files + 4, (uint64_t)cursor_u32(&in) * GSYM_FILE_ENTRY_SIZE,
                     &reader->files.extent));
    TRY(extent_slice(file, header->strings_offset, header->strings_size, &reader->strings.extent));
    TRY(extent_load(file, GSYM_HEADER_SIZE, count * header->address_size, &reader->addresses));
    TRY(extent_load(file, offsets, count * 4, &reader->record_offsets));
    reader->decoded = memory_zeroed(count, sizeof *reader->decoded);
    *result = TAKE(reader);
    return NULL;
}

static void empty_cache(struct gsym_reader *reader)
{
    VECTOR_EACH(entry, &reader->cached)
        free(TAKE(reader->decoded[*entry]));
    reader->cached.count = reader->cache_size = 0;
}

void gsym_reader_close(struct gsym_reader *reader)
{
    empty_cache(reader);
    free(reader->cached.items);
    free(reader->decoded);
    buffer_clear(&reader->addresses);
    buffer_clear(&reader->record_offsets);
    buffer_clear(&reader->records.bytes);
    buffer_clear(&reader->files.bytes);
    buffer_clear(&reader->strings.bytes);
    free(reader);
}

const struct gsym_header *gsym_reader_header(const struct gsym_reader *reader)
{
    return &reader->header;
}

void gsym_reader_set_cache_limit(struct gsym_reader *reader, size_t size)
{
    reader->cache_limit = size;
}

static inline uint64_t item_at(const struct buffer *table, size_t index, size_t size,
                               enum byte_order order)
{
    struct cursor in = cursor_over(table->items + index * size, size, order);
    return size == 4 ? cursor_u32(&in) : cursor_number(&in, size);
}

static inline uint64_t entry_address(const struct gsym_reader *reader, size_t entry)
{
    const struct gsym_header *header = &reader->header;
    return header->base_address +
           item_at(&reader->addresses, entry, header->address_size, header->order);
}

static uint64_t entry_offset(const struct gsym_reader *reader, size_t entry)
{
    return item_at(&reader->record_offsets, entry, 4, reader->header.order);
}

/* Reads two numbers: a record's size and name, or a part's type and length. */
static struct dbgfs_error *read_pair(struct gsym_reader *reader, struct window *window,
                                     uint64_t offset, uint32_t *first, uint32_t *second)
{
    struct cursor in = cursor_over(NULL, 0, ORDER_LITTLE);
    TRY(look(reader, window, offset, 8, &in));
    *first = cursor_u32(&in);
    *second = cursor_u32(&in);
    return NULL;
}

/* Gives a cursor over the whole of the record at `offset`. */
static struct dbgfs_error *look_at_record(struct gsym_reader *reader, uint64_t offset,
                                          struct cursor *in)
{
    uint64_t size = 8;
    for (int i = 0; i < GSYM_MAX_PARTS && size <= MAX_RECORD_SIZE; i++) {
        uint32_t type = 0;
        uint32_t length = 0;
        TRY(read_pair(reader, &reader->records, offset + size, &type, &length));
        if (type == GSYM_PART_END) {
            TRY(look(reader, &reader->records, offset, size, in));
            *in = cursor_split(in, size);
            return NULL;
        }
        size += 8 + (uint64_t)length;
    }
    return corrupt("a function has no end within 32 MiB");
}

static struct dbgfs_error *decode(struct gsym_reader *reader, size_t entry)
{
    struct cursor in = cursor_over(NULL, 0, ORDER_LITTLE);
    TRY(look_at_record(reader, entry_offset(reader, entry), &in));
    struct gsym_parts parts = {.size = cursor_u32(&in)};
    parts.name = cursor_u32(&in);
    while (cursor_left(&in) > 0) {
        const uint32_t type = cursor_u32(&in);
        const struct cursor part = cursor_split(&in, cursor_u32(&in));
        if (type == GSYM_PART_LINES)
            parts.lines = part;
        else if (type == GSYM_PART_INLINES)
            parts.inlines = part;
    }
    if (reader->cache_size > reader->cache_limit)
        empty_cache(reader);
    struct gsym_record *record = reader->decoded[entry] = gsym_record_decode(&parts);
    if (!record)
        return corrupt("bad lines or inlined calls");
    reader->cache_size += sizeof *record + record->word_count * sizeof *record->words;
    VECTOR_PUSH(&reader->cached, entry);
    return NULL;
}

/* The record is good until the next call. */
static struct dbgfs_error *get_record(struct gsym_reader *reader, size_t entry,
                                      const struct gsym_record **result)
{
    if (!reader->decoded[entry])
        TRY(decode(reader, entry));
    *result = reader->decoded[entry];
    /* Waiting for memory is most of a look-up, and this covers most records in one wait. */
    prefetch_bytes(*result, PREFETCH_SIZE);
    return NULL;
}

/* The entries that start last at `address` or before it. */
struct entries {
    size_t first;
    size_t end;
};

static struct entries entries_for(const struct gsym_reader *reader, uint64_t address)
{
    const size_t end =
        PARTITION_POINT(i, reader->header.function_count, entry_address(reader, i) <= address);
    if (end == 0)
        return (struct entries){0};
    const uint64_t start = entry_address(reader, end - 1);
    if (end == 1 || entry_address(reader, end - 2) != start)
        return (struct entries){end - 1, end};
    return (struct entries){PARTITION_POINT(i, end - 1, entry_address(reader, i) < start), end};
}

struct dbgfs_error *gsym_find(struct gsym_reader *reader, uint64_t address,
                              struct gsym_frames *frames)
{
    const struct entries entries = entries_for(reader, address);
    frames->count = frames->offset = 0;
    if (entries.end == 0)
        return NULL;
    const uint64_t offset = address - entry_address(reader, entries.first);
    const struct gsym_record *record = NULL;
    TRY(get_record(reader, entries.first, &record));
    if (offset >= record->size) /* LLVM puts the largest function of an address last. */
        TRY(get_record(reader, entries.end - 1, &record));
    gsym_record_find(record, offset, frames);
    return NULL;
}

struct dbgfs_error *gsym_find_aliases(struct gsym_reader *reader, uint64_t address,
                                      struct gsym_frames *names)
{
    const struct entries entries = entries_for(reader, address);
    names->count = names->offset = 0;
    uint32_t own_name = 0;
    for (size_t i = entries.first; i < entries.end; i++) {
        uint32_t size = 0;
        uint32_t name = 0;
        TRY(read_pair(reader, &reader->records, entry_offset(reader, i), &size, &name));
        if (i == entries.first)
            own_name = name;
        else if (name != own_name && address - entry_address(reader, i) < size)
            VECTOR_PUSH(names, (struct gsym_frame){.name = name});
    }
    return NULL;
}

struct dbgfs_error *gsym_find_function(struct gsym_reader *reader, const char *name,
                                       uint64_t lowest, uint64_t *address)
{
    const size_t name_size = strlen(name) + 1;
    const size_t count = reader->header.function_count;
    for (size_t i = PARTITION_POINT(k, count, entry_address(reader, k) < lowest); i < count; i++) {
        uint32_t size = 0;
        uint32_t offset = 0;
        TRY(read_pair(reader, &reader->records, entry_offset(reader, i), &size, &offset));
        if (offset + (uint64_t)name_size > reader->strings.extent.size)
            continue;
        struct cursor in = cursor_over(NULL, 0, ORDER_LITTLE);
        TRY(look(reader, &reader->strings, offset, name_size, &in));
        if (memcmp(in.data + in.at, name, name_size) == 0 && entry_address(reader, i) >= lowest) {
            *address = entry_address(reader, i);
            return NULL;
        }
    }
    return dbgfs_error_new(DBGFS_ABSENT, "has no function %s", name);
}

static struct dbgfs_error *append_string(struct gsym_reader *reader, uint64_t offset,
                                         struct buffer *text)
{
    for (bool has_ended = false; !has_ended;) {
        struct cursor in = cursor_over(NULL, 0, ORDER_LITTLE);
        TRY(look(reader, &reader->strings, offset, 1, &in));
        const size_t length = strnlen((const char *)in.data + in.at, cursor_left(&in));
        buffer_append(text, in.data + in.at, length);
        offset += length;
        has_ended = length < cursor_left(&in);
    }
    VECTOR_RESERVE(text, 1);
    text->items[text->count] = '\0';
    return NULL;
}

struct dbgfs_error *gsym_read_name(struct gsym_reader *reader, uint32_t name, struct buffer *text)
{
    text->count = 0;
    return append_string(reader, name, text);
}

struct dbgfs_error *gsym_read_path(struct gsym_reader *reader, uint32_t file, struct buffer *text)
{
    uint32_t directory = 0;
    uint32_t base = 0;
    TRY(read_pair(reader, &reader->files, (uint64_t)file * GSYM_FILE_ENTRY_SIZE, &directory,
                  &base));
    TRY(gsym_read_name(reader, directory, text));
    if (text->count > 0 && text->items[text->count - 1] != '/')
        VECTOR_PUSH(text, '/');
    return append_string(reader, base, text);
}
