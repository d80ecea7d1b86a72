#include "format/gsym/gsym.h"

#include <sys/param.h>

/* A cursor in the file's byte order, past the magic and version; failed if they are wrong. */
static struct cursor after_magic(const void *bytes, size_t size)
{
    const bool big = size > 0 && *(const uint8_t *)bytes == GSYM_MAGIC >> 24;
    struct cursor in = cursor_over(bytes, size, big ? ORDER_BIG : ORDER_LITTLE);
    if (cursor_u32(&in) != GSYM_MAGIC || cursor_u16(&in) != GSYM_VERSION)
        cursor_fail(&in);
    return in;
}

bool gsym_has_magic(const void *bytes, size_t size)
{
    return !after_magic(bytes, size).failed;
}

struct dbgfs_error *gsym_read_header(struct extent file, struct gsym_header *header)
{
    uint8_t bytes[GSYM_HEADER_SIZE];
    const size_t size = MIN(file.size, sizeof bytes);
    TRY(extent_read(file, 0, bytes, size));
    struct cursor in = after_magic(bytes, size);
    if (in.failed)
        return dbgfs_error_new(DBGFS_CORRUPT, "not a GSYM file of version 1");
    *header = (struct gsym_header){.order = in.order, .address_size = cursor_u8(&in)};
    const uint8_t uuid_size = cursor_u8(&in);
    header->base_address = cursor_u64(&in);
    header->function_count = cursor_u32(&in);
    header->strings_offset = cursor_u32(&in);
    header->strings_size = cursor_u32(&in);
    const uint8_t *uuid = cursor_take(&in, GSYM_UUID_MAX);
    const size_t width = header->address_size;
    if (in.failed || uuid_size > GSYM_UUID_MAX || width == 0 || width > 8 || !powerof2(width))
        return dbgfs_error_new(DBGFS_CORRUPT, "corrupt GSYM file: bad header");
    header->uuid = dbgfs_id_from_bytes(uuid, uuid_size);
    return NULL;
}

struct dbgfs_error *gsym_uuid(struct extent file, struct dbgfs_id *uuid)
{
    struct gsym_header header = {0};
    TRY(gsym_read_header(file, &header));
    *uuid = header.uuid;
    return NULL;
}
