/* Strings. Functions that return `char *` return a new string that the caller frees. */
#pragma once

#include "base/vector.h"
#include "dbgfs/error.h"

#include <stdarg.h>
#include <string.h>

char *text_copy(const char *text) __attribute__((returns_nonnull));
char *text_format(const char *format, ...) DBGFS_PRINTF(1) __attribute__((returns_nonnull));
char *text_format_list(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0), returns_nonnull));

/* Formats the variable arguments of the calling function. */
#define TEXT_FORMAT_ARGUMENTS(format)                                                              \
    ({                                                                                             \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        char *formatted = text_format_list(format, arguments);                                     \
        va_end(arguments);                                                                         \
        formatted;                                                                                 \
    })

static inline bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

/* What follows `prefix` in `text`, or NULL if it does not start so. */
const char *text_after(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* A list that owns its strings. */
struct texts {
    VECTOR_FIELDS(char *);
};

void texts_add(struct texts *texts, const char *text);
bool texts_contain(const struct texts *texts, const char *text);
void texts_sort_unique(struct texts *texts);
void texts_clear(struct texts *texts);
#define AUTO_TEXTS CLEANUP(texts_clear)

/* Adds the non-empty parts of `text` between any of `separators`. */
void texts_split(struct texts *texts, const char *text, const char *separators);
