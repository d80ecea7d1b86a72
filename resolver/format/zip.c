#include "format/zip.h"

#include <sys/param.h>

enum {
    LOCAL_MAGIC = 0x04034b50,
    ENTRY_MAGIC = 0x02014b50,
    END_MAGIC = 0x06054b50,
    END64_MAGIC = 0x06064b50,
    LOCATOR_MAGIC = 0x07064b50,
    LOCAL_SIZE = 30,
    END_SIZE = 22,
    END64_SIZE = 56,
    LOCATOR_SIZE = 20,
    EXTRA_ZIP64 = 1,
    HOST_UNIX = 3,
    MAX_DIRECTORY_SIZE = 512 << 20,
};

struct directory {
    uint64_t count;
    uint64_t size;
    uint64_t offset;
};

static struct dbgfs_error *corrupt(const char *what)
{
    return dbgfs_error_new(DBGFS_CORRUPT, "damaged zip %s", what);
}

static struct dbgfs_error *read_end64(struct extent file, struct cursor locator,
                                      struct directory *directory)
{
    if (cursor_u32(&locator) != LOCATOR_MAGIC)
        return NULL;
    cursor_u32(&locator); /* The disk. */
    uint8_t bytes[END64_SIZE];
    TRY(extent_read(file, cursor_u64(&locator), bytes, sizeof bytes));
    struct cursor end = cursor_over(bytes, sizeof bytes, ORDER_LITTLE);
    if (cursor_u32(&end) != END64_MAGIC)
        return corrupt("directory");
    cursor_seek(&end, sizeof bytes - 3 * sizeof(uint64_t));
    directory->count = cursor_u64(&end);
    directory->size = cursor_u64(&end);
    directory->offset = cursor_u64(&end);
    return NULL;
}

/* The end record comes last, but for a comment whose size it gives. */
static struct dbgfs_error *find_directory(struct extent file, struct directory *directory)
{
    const uint64_t size = MIN(file.size, LOCATOR_SIZE + END_SIZE + UINT16_MAX);
    AUTO_BUFFER struct buffer tail = {0};
    TRY(extent_load(file, file.size - size, size, &tail));
    for (size_t after = END_SIZE; after <= size; after++) {
        struct cursor end = cursor_over(tail.items + size - after, after, ORDER_LITTLE);
        if (cursor_u64(&end) != END_MAGIC) /* And two disk numbers of 0. */
            continue;
        cursor_u16(&end); /* The count on this disk. */
        directory->count = cursor_u16(&end);
        directory->size = cursor_u32(&end);
        directory->offset = cursor_u32(&end);
        if (cursor_u16(&end) != after - END_SIZE)
            continue;
        return size - after < LOCATOR_SIZE
                   ? NULL
                   : read_end64(file,
                                cursor_over(end.data - LOCATOR_SIZE, LOCATOR_SIZE, ORDER_LITTLE),
                                directory);
    }
    return corrupt("directory");
}

/* The numbers that did not fit in 32 bits follow each other, in a fixed order. */
static bool widen(struct cursor extras, struct zip_entry *entry)
{
    while (cursor_left(&extras) >= 2 * sizeof(uint16_t)) {
        const uint16_t kind = cursor_u16(&extras);
        struct cursor extra = cursor_split(&extras, cursor_u16(&extras));
        uint64_t *const numbers[] = {&entry->size, &entry->packed_size, &entry->header_offset};
        for (size_t i = 0; kind == EXTRA_ZIP64 && i < COUNT_OF(numbers); i++)
            if (*numbers[i] == UINT32_MAX)
                *numbers[i] = cursor_u64(&extra);
        if (kind == EXTRA_ZIP64)
            return !extra.failed;
    }
    return true;
}

static bool parse_entry(struct cursor *in, struct zip_entry *entry)
{
    const uint32_t magic = cursor_u32(in);
    const unsigned host = cursor_u16(in) >> 8;
    cursor_u16(in); /* The version needed. */
    entry->is_encrypted = cursor_u16(in) & 1;
    entry->method = cursor_u16(in);
    cursor_u32(in); /* The time. */
    entry->crc = cursor_u32(in);
    entry->packed_size = cursor_u32(in);
    entry->size = cursor_u32(in);
    const uint16_t name_size = cursor_u16(in);
    const uint16_t extras_size = cursor_u16(in);
    const uint16_t comment_size = cursor_u16(in);
    cursor_u32(in); /* The disk and internal attributes. */
    const uint32_t attributes = cursor_u32(in);
    entry->mode = (uint16_t)(host == HOST_UNIX ? attributes >> 16 : 0);
    entry->header_offset = cursor_u32(in);
    const struct cursor name = cursor_split(in, name_size);
    const struct cursor extras = cursor_split(in, extras_size);
    cursor_take(in, comment_size);
    if (magic != ENTRY_MAGIC || in->failed || !widen(extras, entry))
        return false;
    entry->name = memory_check(strndup((const char *)name.data, name.size));
    if (!strchr(entry->name, '/'))
        for (char *slash = entry->name; (slash = strchr(slash, '\\'));)
            *slash = '/';
    return true;
}

struct dbgfs_error *zip_read_directory(struct extent file, struct zip_entries *entries)
{
    struct directory directory = {0};
    TRY(find_directory(file, &directory));
    if (directory.size > MAX_DIRECTORY_SIZE)
        return dbgfs_error_new(DBGFS_LIMIT, "too many members: its directory is over 512 MiB");
    AUTO_BUFFER struct buffer bytes = {0};
    TRY(extent_load(file, directory.offset, directory.size, &bytes));
    uint64_t packed = 0;
    for (struct cursor in = cursor_over_buffer(&bytes, ORDER_LITTLE); cursor_left(&in) > 0;) {
        struct zip_entry entry = {0};
        if (!parse_entry(&in, &entry))
            return corrupt("directory");
        VECTOR_PUSH(entries, entry);
        if ((packed += MIN(entry.packed_size, file.size)) > 2 * file.size)
            return dbgfs_error_new(DBGFS_LIMIT, "its members overlap");
    }
    /* Some writers let the count wrap rather than use the longer end record. */
    return (uint16_t)entries->count == (uint16_t)directory.count ? NULL : corrupt("directory");
}

void zip_entries_clear(struct zip_entries *entries)
{
    VECTOR_EACH(entry, entries)
        free(entry->name);
    free(entries->items);
    *entries = (struct zip_entries){0};
}

struct dbgfs_error *zip_locate(struct extent file, const struct zip_entry *entry,
                               struct extent *packed)
{
    uint8_t bytes[LOCAL_SIZE];
    TRY(extent_read(file, entry->header_offset, bytes, sizeof bytes));
    struct cursor in = cursor_over(bytes, sizeof bytes, ORDER_LITTLE);
    if (cursor_u32(&in) != LOCAL_MAGIC)
        return corrupt("header");
    cursor_seek(&in, sizeof bytes - 2 * sizeof(uint16_t));
    const uint64_t name_size = cursor_u16(&in);
    const uint64_t extras_size = cursor_u16(&in);
    return extent_slice(file, entry->header_offset + sizeof bytes + name_size + extras_size,
                        entry->packed_size, packed);
}
