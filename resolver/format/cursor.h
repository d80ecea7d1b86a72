/*
 * The bounds-checked reader under every binary parser, and its counterpart for writing.
 * A read past the end yields zeros and sets `failed`, so a parser checks once, after a record.
 */
#pragma once

#include "base/file.h"

#include <string.h>

enum byte_order {
    ORDER_LITTLE,
    ORDER_BIG,
};

struct cursor {
    const uint8_t *data;
    size_t size;
    size_t at;
    enum byte_order order;
    bool failed;
};

static inline struct cursor cursor_over(const void *data, size_t size, enum byte_order order)
{
    return (struct cursor){.data = data ? data : "", .size = size, .order = order};
}

static inline struct cursor cursor_over_buffer(const struct buffer *buffer, enum byte_order order)
{
    return cursor_over(buffer->items, buffer->count, order);
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return cursor->size - cursor->at;
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->failed = true;
    cursor->at = cursor->size;
}

static inline void cursor_seek(struct cursor *cursor, uint64_t offset)
{
    if (offset > cursor->size)
        cursor_fail(cursor);
    else
        cursor->at = offset;
}

/* The next `size` bytes, or NULL. */
static inline const uint8_t *cursor_take(struct cursor *cursor, uint64_t size)
{
    if (size > cursor_left(cursor)) {
        cursor_fail(cursor);
        return NULL;
    }
    cursor->at += size;
    return cursor->data + cursor->at - size;
}

/* A cursor over the next `size` bytes, which this one moves past. */
static inline struct cursor cursor_split(struct cursor *cursor, uint64_t size)
{
    const uint8_t *data = cursor_take(cursor, size);
    struct cursor part = cursor_over(data, data ? size : 0, cursor->order);
    part.failed = !data;
    return part;
}

/* An unsigned number of up to 8 bytes. */
static inline uint64_t cursor_number(struct cursor *cursor, size_t size)
{
    const uint8_t *bytes = cursor_take(cursor, size);
    uint64_t number = 0;
    if (!bytes)
        return 0;
    if (cursor->order == ORDER_LITTLE) {
        memcpy(&number, bytes, size);
        return le64toh(number);
    }
    memcpy((uint8_t *)&number + sizeof number - size, bytes, size);
    return be64toh(number);
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    return (uint8_t)cursor_number(cursor, 1);
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
    return (uint16_t)cursor_number(cursor, 2);
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    return (uint32_t)cursor_number(cursor, 4);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    return cursor_number(cursor, 8);
}

/* LEB128 numbers. Bits past the 64th are dropped. */
static inline uint64_t cursor_leb(struct cursor *cursor, bool is_signed)
{
    uint64_t number = 0;
    for (size_t shift = 0; cursor->at < cursor->size;) {
        const uint8_t byte = cursor->data[cursor->at++];
        number |= shift < 64 ? (uint64_t)(byte & 0x7f) << shift : 0;
        shift += 7;
        if (byte < 0x80)
            return is_signed && byte & 0x40 && shift < 64 ? number | UINT64_MAX << shift : number;
    }
    cursor_fail(cursor);
    return 0;
}

static inline uint64_t cursor_uleb(struct cursor *cursor)
{
    return cursor_leb(cursor, false);
}

static inline int64_t cursor_sleb(struct cursor *cursor)
{
    return (int64_t)cursor_leb(cursor, true);
}

/* A NUL-terminated string in place, or "". */
static inline const char *cursor_string(struct cursor *cursor)
{
    const char *text = (const char *)cursor->data + cursor->at;
    return cursor_take(cursor, strnlen(text, cursor_left(cursor)) + 1) ? text : "";
}

static inline uint64_t align_up(uint64_t offset, uint64_t alignment)
{
    return alignment > 1 ? (offset + alignment - 1) / alignment * alignment : offset;
}

/* Stores the low `size` bytes of `number`. */
static inline void number_store(void *bytes, uint64_t number, size_t size, enum byte_order order)
{
    number = order == ORDER_LITTLE ? htole64(number) : htobe64(number);
    memcpy(bytes, (uint8_t *)&number + (order == ORDER_LITTLE ? 0 : sizeof number - size), size);
}

static inline void buffer_append_number(struct buffer *buffer, uint64_t number, size_t size,
                                        enum byte_order order)
{
    VECTOR_RESERVE(buffer, size);
    number_store(buffer->items + buffer->count, number, size, order);
    buffer->count += size;
}

static inline void buffer_append_uleb(struct buffer *buffer, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        VECTOR_PUSH(buffer, (uint8_t)(number | 0x80));
    VECTOR_PUSH(buffer, (uint8_t)number);
}

static inline void buffer_append_sleb(struct buffer *buffer, int64_t number)
{
    for (; number < -0x40 || number >= 0x40; number >>= 7)
        VECTOR_PUSH(buffer, (uint8_t)(number | 0x80));
    VECTOR_PUSH(buffer, (uint8_t)(number & 0x7f));
}
