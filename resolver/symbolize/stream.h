/* Text in, text out: as fast as a batch, and as prompt as a conversation. */
#pragma once

#include "base/file.h"

#include <stdio.h>
#include <string.h>

/* Where input comes from. */
struct byte_source {
    /* Waits for some bytes, not for `capacity`. A `*size` of 0 is the end. */
    struct dbgfs_error *(*read)(void *context, void *bytes, size_t capacity, size_t *size);
    void *context;
};

/* Reads from `*fd`, which may be a pipe and must outlive the source. */
struct byte_source byte_source_of_descriptor(int *fd);

/* Told of trouble that does not stop the work. Escape the message before printing it. */
struct warning_sink {
    void (*warn)(void *context, const char *message);
    void *context;
};

/* Passes the message of `error` on, and frees the error. */
void warning_give(struct warning_sink sink, struct dbgfs_error *error);

/* Text on its way to a file. Append to `pending`. */
struct output {
    FILE *file;
    struct buffer pending;
};

/* Writes all that is pending, through to the descriptor. */
struct dbgfs_error *output_flush(struct output *output);
/* Flushes if enough is pending. */
struct dbgfs_error *output_drain(struct output *output);
/* Flushes and frees the buffer. Returns `error`, or else any failure to write. */
struct dbgfs_error *output_finish(struct output *output, struct dbgfs_error *error);

static inline void append_bytes(struct buffer *text, const void *bytes, size_t size)
{
    VECTOR_RESERVE(text, size);
    memcpy(text->items + text->count, bytes, size);
    text->count += size;
}

static inline void append_text(struct buffer *text, const char *string)
{
    append_bytes(text, string, strlen(string));
}

/* Appends at least `width` digits, in base 10 or 16. */
static inline void append_digits(struct buffer *text, uint64_t number, unsigned base, size_t width)
{
    char digits[20];
    size_t count = 0;
    for (; count < sizeof digits && (number > 0 || count < width); number /= base)
        digits[sizeof digits - ++count] = "0123456789abcdef"[number % base];
    append_bytes(text, digits + sizeof digits - count, count);
}

enum {
    MAX_LINE_SIZE = 256 << 10
};

struct text_line {
    const char *text; /* Followed by a newline, even if the input had none, and later by a NUL. */
    size_t size;      /* Without the newline, but with any CR before it. */
    uint64_t number;  /* From 1. */
    enum {
        LINE_WHOLE,
        LINE_UNFINISHED, /* The input ended first. */
        LINE_TOO_LONG,   /* The rest follows, under the same number. */
    } ending;
    bool is_rest; /* Of a line that was too long. */
};

typedef struct dbgfs_error *line_handler(void *context, const struct text_line *line);

/* Passes each line to `handle`. Flushes `output` before each wait for input. */
struct dbgfs_error *stream_lines(struct byte_source input, struct output *output,
                                 line_handler *handle, void *context);

/* Moves past spaces, tabs and CRs. */
static inline const char *skip_blanks(const char *text)
{
    while (*text == ' ' || *text == '\t' || *text == '\r')
        text++;
    return text;
}

/* Editors on Windows start a file with one. */
static inline const char *skip_byte_order_mark(const char *text)
{
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
}

/* Reads a hex number of up to 64 bits, with or without "0x". Returns what follows it, or NULL. */
const char *parse_hex(const char *text, uint64_t *number);
