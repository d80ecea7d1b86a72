#include "symbolize/stream.h"

#include <errno.h>

enum {
    DRAIN_SIZE = 64 << 10
};

static struct dbgfs_error *read_descriptor(void *context, void *bytes, size_t capacity,
                                           size_t *size)
{
    const ssize_t got = TEMP_FAILURE_RETRY(read(*(const int *)context, bytes, capacity));
    if (got < 0)
        return dbgfs_error_errno("cannot read");
    *size = (size_t)got;
    return NULL;
}

struct byte_source byte_source_of_descriptor(int *fd)
{
    return (struct byte_source){read_descriptor, fd};
}

void warning_give(struct warning_sink sink, struct dbgfs_error *error)
{
    sink.warn(sink.context, error->message);
    dbgfs_error_free(error);
}

struct dbgfs_error *output_flush(struct output *output)
{
    const size_t size = TAKE(output->pending.count);
    if (size > 0 &&
        (fwrite(output->pending.items, 1, size, output->file) != size || fflush(output->file) != 0))
        return dbgfs_error_errno("cannot write the output");
    return NULL;
}

struct dbgfs_error *output_drain(struct output *output)
{
    return output->pending.count < DRAIN_SIZE ? NULL : output_flush(output);
}

struct dbgfs_error *output_finish(struct output *output, struct dbgfs_error *error)
{
    struct dbgfs_error *failure = output_flush(output);
    buffer_clear(&output->pending);
    if (!error)
        return failure;
    dbgfs_error_free(failure);
    return error;
}

struct dbgfs_error *stream_lines(struct byte_source input, struct output *output,
                                 line_handler *handle, void *context)
{
    AUTO_FREE char *bytes = memory_zeroed(MAX_LINE_SIZE + 2, 1);
    struct text_line line = {.text = bytes, .number = 1};
    for (size_t held = 0, got = 1; got > 0;) {
        TRY(output_flush(output));
        TRY(input.read(input.context, bytes + held, MAX_LINE_SIZE - held, &got));
        const char *const end = bytes + held + got;
        line.ending = LINE_WHOLE;
        for (const char *at = bytes + held; (at = memchr(at, '\n', (size_t)(end - at)));) {
            line.size = (size_t)(at - line.text);
            TRY(handle(context, &line));
            TRY(output_drain(output));
            line = (struct text_line){.text = ++at, .number = line.number + 1};
        }
        held = (size_t)(end - line.text);
        line.text = memmove(bytes, line.text, held);
        if (held == MAX_LINE_SIZE || (got == 0 && held > 0)) {
            if (line.number == 1 && memchr(bytes, '\r', held - 1))
                return dbgfs_error_new(DBGFS_CORRUPT,
                                       "its lines end with CR alone; use LF or CRLF");
            bytes[held] = '\n';
            line.size = TAKE(held);
            line.ending = got == 0 ? LINE_UNFINISHED : LINE_TOO_LONG;
            TRY(handle(context, &line));
            line.is_rest = true;
        }
    }
    return NULL;
}

const char *parse_hex(const char *text, uint64_t *number)
{
    /* Each digit's value plus one. A table, since traces hold billions of digits. */
    static const uint8_t values[UINT8_MAX + 1] = {
        ['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
        12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
    };
    if (text[0] == '0' && (text[1] == 'x' || text[1] == 'X'))
        text += 2;
    const char *at = text;
    uint64_t value = 0;
    for (uint8_t digit; (digit = values[(uint8_t)*at]); at++)
        value = value << 4 | (digit - 1U);
    *number = value;
    for (const char *extra = text; at - extra > 16; extra++)
        if (*extra != '0')
            return NULL;
    return at > text ? at : NULL;
}
