#include "dbgfs/id.h"

#include <nettle/base16.h>
#include <string.h>

struct dbgfs_id dbgfs_id_from_bytes(const void *bytes, size_t size)
{
    struct dbgfs_id id = {0};
    if (size >= DBGFS_ID_MIN && size <= DBGFS_ID_MAX) {
        id.size = (uint8_t)size;
        memcpy(id.bytes, bytes, size);
    }
    return id;
}

struct dbgfs_id dbgfs_id_from_number(uint64_t number, size_t size)
{
    struct dbgfs_id id = {.size = (uint8_t)size};
    for (size_t i = size; i-- > 0; number >>= 8)
        id.bytes[i] = (uint8_t)number;
    return id;
}

struct dbgfs_id dbgfs_id_parse(const char *hex, size_t length)
{
    uint8_t bytes[DBGFS_ID_MAX];
    size_t size = 0;
    struct base16_decode_ctx decoder;
    base16_decode_init(&decoder);
    /* The decoder skips white space, which the comparison of sizes rejects. */
    if (length > 2 * sizeof bytes || !base16_decode_update(&decoder, &size, bytes, length, hex) ||
        2 * size != length)
        return (struct dbgfs_id){0};
    return dbgfs_id_from_bytes(bytes, size);
}

struct dbgfs_id_text dbgfs_id_format(const struct dbgfs_id *id)
{
    struct dbgfs_id_text text = {0};
    base16_encode_update(text.hex, id->size, id->bytes);
    return text;
}

bool dbgfs_id_equal(const struct dbgfs_id *a, const struct dbgfs_id *b)
{
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

struct dbgfs_id dbgfs_id_read(const char *text)
{
    struct dbgfs_id_text digits;
    size_t count = 0;
    text += strspn(text, " \t");
    for (text += strncasecmp(text, "0x", 2) == 0 ? 2 : 0; *text && count < sizeof digits.hex;
         text++)
        if (!strchr("- \t\r\n", *text))
            digits.hex[count++] = *text;
    return dbgfs_id_parse(digits.hex, count);
}
