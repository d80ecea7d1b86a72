#include "base/printable.h"

#include <stdio.h>
#include <string.h>

/* The size of the printable character beyond ASCII that `bytes` starts with, or 0. */
static size_t wide_size(const uint8_t *bytes, size_t left)
{
    static const uint32_t lowest[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    const size_t size = *bytes >= 0xf0 ? 4 : *bytes >= 0xe0 ? 3 : 2;
    if (*bytes < 0xc0 || *bytes >= 0xf8 || size > left)
        return 0;
    uint32_t code = *bytes & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    const bool is_surrogate = code >= 0xd800 && code < 0xe000;
    return code >= lowest[size] && code <= 0x10ffff && !is_surrogate ? size : 0;
}

void append_printable(struct buffer *text, const uint8_t *bytes, size_t size)
{
    size_t start = 0;
    for (size_t i = 0; i < size;) {
        const size_t width =
            bytes[i] >= ' ' && bytes[i] <= '~' ? 1 : wide_size(bytes + i, size - i);
        if (width > 0) {
            i += width;
            continue;
        }
        char escape[sizeof "\\xff"];
        buffer_append(text, bytes + start, i - start);
        buffer_append(text, escape, (size_t)snprintf(escape, sizeof escape, "\\x%02x", bytes[i]));
        start = ++i;
    }
    if (start < size)
        buffer_append(text, bytes + start, size - start);
}

char *text_printable(const char *text)
{
    struct buffer printable = {0};
    append_printable(&printable, (const uint8_t *)text, strlen(text));
    buffer_append(&printable, "", 1);
    return (char *)printable.items;
}

json_t *json_of_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *string = json_string(text);
    AUTO_FREE char *printable = string ? NULL : text_printable(text);
    return string ? string : json_string(printable);
}

json_t *json_of_texts(const struct texts *texts)
{
    json_t *array = json_array();
    VECTOR_EACH(text, texts)
        json_array_append_new(array, json_of_text(*text));
    return array;
}
