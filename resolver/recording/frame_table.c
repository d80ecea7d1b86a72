#include "recording/frame_table.h"

#include "format/cursor.h"
#include "recording/seekable.h"

#include <sys/param.h>
#include <zstd.h>

#define TABLE_MAGIC 0x184d2a5eU
#define FOOTER_MAGIC 0x8f92eab1U

enum {
    TABLE_HEADER_SIZE = 8,
    FOOTER_SIZE = 9,
    FOOTER_HAS_CHECKSUMS = 0x80,
    FOOTER_RESERVED = 0x7c,
    MAX_FRAMES = 1 << 21,

    /* From RFC 8878. */
    MAX_FRAME_HEADER_SIZE = 18,
    FRAME_SINGLE_SEGMENT = 0x20,
    FRAME_HAS_CHECKSUM = 0x04,
    BLOCK_HEADER_SIZE = 3,
    BLOCK_TYPE_RLE = 1,
};

static struct dbgfs_error *no_table(void)
{
    return dbgfs_error_new(DBGFS_ABSENT, "no zstd seek table");
}

static struct dbgfs_error *too_many_frames(void)
{
    return dbgfs_error_new(DBGFS_LIMIT, "more than %d zstd frames", MAX_FRAMES);
}

struct frame frame_table_end(const struct frame_table *table)
{
    const struct frame last = table->count ? table->items[table->count - 1] : (struct frame){0};
    return (struct frame){.stored_offset = last.stored_offset + last.stored_size,
                          .offset = last.offset + last.size};
}

struct dbgfs_error *frame_table_add(struct frame_table *table, uint64_t stored_size, uint64_t size)
{
    if (size > SEEKABLE_MAX_FRAME || stored_size > ZSTD_compressBound(SEEKABLE_MAX_FRAME))
        return dbgfs_error_new(DBGFS_LIMIT, "a zstd frame is larger than %d MiB",
                               SEEKABLE_MAX_FRAME >> 20);
    if (table->count == MAX_FRAMES)
        return too_many_frames();
    struct frame frame = frame_table_end(table);
    frame.stored_size = (uint32_t)stored_size;
    frame.size = (uint32_t)size;
    VECTOR_PUSH(table, frame);
    return NULL;
}

struct dbgfs_error *frame_table_read(struct extent file, struct frame_table *table)
{
    uint8_t footer[FOOTER_SIZE];
    if (file.size < sizeof footer)
        return no_table();
    TRY(extent_read(file, file.size - sizeof footer, footer, sizeof footer));
    struct cursor in = cursor_over(footer, sizeof footer, ORDER_LITTLE);
    const uint64_t count = cursor_u32(&in);
    const uint8_t flags = cursor_u8(&in);
    table->has_checksums = flags & FOOTER_HAS_CHECKSUMS;
    const uint64_t size = TABLE_HEADER_SIZE + count * (table->has_checksums ? 12 : 8) + FOOTER_SIZE;
    if (cursor_u32(&in) != FOOTER_MAGIC || flags & FOOTER_RESERVED || size > file.size)
        return no_table();
    if (count > MAX_FRAMES)
        return too_many_frames();

    AUTO_BUFFER struct buffer bytes = {0};
    TRY(extent_load(file, file.size - size, size, &bytes));
    in = cursor_over_buffer(&bytes, ORDER_LITTLE);
    if (cursor_u32(&in) != TABLE_MAGIC || cursor_u32(&in) != size - TABLE_HEADER_SIZE)
        return no_table();
    for (size_t i = 0; i < count; i++) {
        const uint32_t stored_size = cursor_u32(&in);
        TRY(frame_table_add(table, stored_size, cursor_u32(&in)));
        if (table->has_checksums)
            table->items[i].checksum = cursor_u32(&in);
    }
    return frame_table_end(table).stored_offset == file.size - size ? NULL : no_table();
}

static size_t frame_header_size(uint8_t descriptor)
{
    static const uint8_t dictionary_id_sizes[] = {0, 1, 2, 4};
    static const uint8_t content_size_sizes[] = {0, 2, 4, 8};
    const size_t content_size_size = content_size_sizes[descriptor >> 6];
    return 5 + dictionary_id_sizes[descriptor & 3] +
           (descriptor & FRAME_SINGLE_SEGMENT ? MAX(content_size_size, 1) : 1 + content_size_size);
}

/* Steps over the blocks of the frame at `start`, reading only their headers. */
static struct dbgfs_error *scan_frame(struct extent file, uint64_t start, struct frame_table *table)
{
    uint8_t header[MAX_FRAME_HEADER_SIZE] = {0};
    TRY(extent_read(file, start, header, MIN(sizeof header, file.size - start)));
    const uint64_t size = ZSTD_getFrameContentSize(header, sizeof header);
    struct cursor in = cursor_over(header, sizeof header, ORDER_LITTLE);
    if (cursor_u32(&in) != ZSTD_MAGICNUMBER || size > SEEKABLE_MAX_FRAME)
        return dbgfs_error_new(DBGFS_CORRUPT, "not a zstd frame of known size");
    const uint8_t descriptor = cursor_u8(&in);

    uint64_t end = start + frame_header_size(descriptor);
    for (uint64_t block = 0; !(block & 1);) {
        TRY(extent_read(file, end, header, BLOCK_HEADER_SIZE));
        in = cursor_over(header, BLOCK_HEADER_SIZE, ORDER_LITTLE);
        block = cursor_number(&in, BLOCK_HEADER_SIZE);
        /* Zeros, as a download leaves where it has not got to, read as endless empty blocks. */
        if (block == 0)
            return dbgfs_error_new(DBGFS_CORRUPT, "an empty zstd block");
        end += BLOCK_HEADER_SIZE + ((block >> 1 & 3) == BLOCK_TYPE_RLE ? 1 : block >> 3);
    }
    end += descriptor & FRAME_HAS_CHECKSUM ? 4 : 0;
    struct extent stored;
    TRY(extent_slice(file, start, end - start, &stored));
    return frame_table_add(table, stored.size, size);
}

struct dbgfs_error *frame_table_scan(struct extent file, struct frame_table *table)
{
    struct dbgfs_error *error = NULL;
    while (!error)
        error = scan_frame(file, frame_table_end(table).stored_offset, table);
    dbgfs_error_catch(&error, DBGFS_CORRUPT);
    return error;
}

void frame_table_format(const struct frame_table *table, struct buffer *bytes)
{
    buffer_append_number(bytes, TABLE_MAGIC, 4, ORDER_LITTLE);
    buffer_append_number(bytes, table->count * 8 + FOOTER_SIZE, 4, ORDER_LITTLE);
    VECTOR_EACH(frame, table) {
        buffer_append_number(bytes, frame->stored_size, 4, ORDER_LITTLE);
        buffer_append_number(bytes, frame->size, 4, ORDER_LITTLE);
    }
    buffer_append_number(bytes, table->count, 4, ORDER_LITTLE);
    buffer_append_number(bytes, 0, 1, ORDER_LITTLE);
    buffer_append_number(bytes, FOOTER_MAGIC, 4, ORDER_LITTLE);
}
