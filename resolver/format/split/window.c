#include "format/split/window.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    READ_SIZE = 4 << 10,
    INFLATE_SIZE = 64 << 10,
    MAX_WHOLE_SIZE = 8 << 20,
};

struct dbgfs_error *window_open(const struct elf *elf, const struct elf_section *section,
                                struct window *window)
{
    window_close(window);
    *window = (struct window){.section = section, .order = elf->order};
    return section ? elf_contents(elf, section, &window->contents) : NULL;
}

void window_close(struct window *window)
{
    if (window->decoder)
        decoder_destroy(window->decoder);
    buffer_clear(&window->bytes);
    *window = (struct window){0};
}

static struct dbgfs_error *past_the_end(const struct window *window, uint64_t offset)
{
    return dbgfs_error_new(DBGFS_CORRUPT, "offset 0x%" PRIx64 " is past the end of %s", offset,
                           window->section ? window->section->name : "a section that is absent");
}

static struct dbgfs_error *inflate_range(struct window *window, uint64_t offset, uint64_t end)
{
    struct buffer *bytes = &window->bytes;
    if (!window->decoder)
        window->decoder = decoder_create(&window->contents.stored);
    while (window->start + bytes->count < end) {
        VECTOR_RESERVE(bytes, INFLATE_SIZE);
        const size_t past = window->is_sequential ? MIN(offset - window->start, bytes->count) : 0;
        if (past > 0)
            memmove(bytes->items, bytes->items + past, bytes->count - past);
        bytes->count -= past;
        window->start += past;

        size_t size = 0;
        TRY(decoder_read(window->decoder, bytes->items + bytes->count, INFLATE_SIZE, &size));
        if (size == 0)
            return past_the_end(window, end - 1);
        bytes->count += size;
    }
    return NULL;
}

static struct dbgfs_error *load_range(struct window *window, uint64_t offset, uint64_t size)
{
    /* Reads that go to and fro, as between names and their directory, soon cost more than all. */
    const uint64_t whole = window->contents.size;
    const bool takes_all = window->loaded > whole && whole <= MAX_WHOLE_SIZE;
    window->start = takes_all ? 0 : offset;
    window->bytes.count = 0;
    size = takes_all ? whole : MIN(MAX(size, READ_SIZE), whole - offset);
    window->loaded += size;
    return extent_load(window->contents.stored.input, window->start, size, &window->bytes);
}

struct dbgfs_error *window_read(struct window *window, uint64_t offset, uint64_t size,
                                struct cursor *bytes)
{
    *bytes = cursor_over(NULL, 0, window->order);
    if (offset > window->contents.size)
        return past_the_end(window, offset);
    size = MIN(size, window->contents.size - offset);
    if (size == 0)
        return NULL;
    if (offset < window->start || offset + size > window->start + window->bytes.count)
        TRY(window->contents.compressed ? inflate_range(window, offset, offset + size)
                                        : load_range(window, offset, size));
    *bytes = cursor_over(window->bytes.items + (offset - window->start), size, window->order);
    return NULL;
}

struct dbgfs_error *window_number(struct window *window, uint64_t offset, size_t size,
                                  uint64_t *number)
{
    struct cursor in;
    TRY(window_read(window, offset, size, &in));
    *number = cursor_number(&in, size);
    return in.failed ? past_the_end(window, offset) : NULL;
}

static struct dbgfs_error *read_string(struct window *window, uint64_t offset, uint64_t limit,
                                       const char **string)
{
    for (uint64_t size = 256; size <= limit; size *= 4) {
        struct cursor in;
        TRY(window_read(window, offset, size, &in));
        *string = cursor_string(&in);
        if (!in.failed)
            return NULL;
        if (in.size < size)
            return past_the_end(window, offset + in.size);
    }
    return dbgfs_error_new(DBGFS_LIMIT, "a unit's name is longer than a path can be");
}

struct dbgfs_error *window_string(struct window *window, uint64_t offset, const char **string)
{
    return read_string(window, offset, UINT64_MAX, string);
}

struct dbgfs_error *window_path(struct window *window, uint64_t offset, const char **path)
{
    return read_string(window, offset, PATH_MAX, path);
}
