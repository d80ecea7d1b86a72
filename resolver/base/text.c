#include "base/text.h"

#include <stdio.h>

char *text_copy(const char *text)
{
    return memory_check(strdup(text));
}

char *text_format_list(const char *format, va_list arguments)
{
    char *text = NULL;
    return memory_check(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...)
{
    return TEXT_FORMAT_ARGUMENTS(format);
}

const char *text_after(const char *text, const char *prefix)
{
    const size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_ends_with(const char *text, const char *suffix)
{
    const size_t length = strlen(text);
    const size_t suffix_length = strlen(suffix);
    return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

void texts_add(struct texts *texts, const char *text)
{
    VECTOR_PUSH(texts, text_copy(text));
}

bool texts_contain(const struct texts *texts, const char *text)
{
    VECTOR_EACH(item, texts)
        if (text_equal(*item, text))
            return true;
    return false;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void texts_sort_unique(struct texts *texts)
{
    VECTOR_SORT(texts, compare_texts);
    size_t kept = 0;
    VECTOR_EACH(item, texts) {
        if (kept > 0 && text_equal(texts->items[kept - 1], *item))
            free(*item);
        else
            texts->items[kept++] = *item;
    }
    texts->count = kept;
}

void texts_clear(struct texts *texts)
{
    VECTOR_EACH(item, texts)
        free(*item);
    free(texts->items);
    *texts = (struct texts){0};
}

void texts_split(struct texts *texts, const char *text, const char *separators)
{
    while (*(text += strspn(text, separators))) {
        const size_t length = strcspn(text, separators);
        VECTOR_PUSH(texts, memory_check(strndup(text, length)));
        text += length;
    }
}
