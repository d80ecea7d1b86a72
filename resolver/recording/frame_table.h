/* Where the frames of a seekable zstd file are. */
#pragma once

#include "base/file.h"

struct frame {
    uint64_t stored_offset;
    uint64_t offset; /* In the decoded bytes. */
    uint32_t stored_size;
    uint32_t size;
    uint32_t checksum; /* The low half of the decoded bytes' XXH64. */
};

struct frame_table {
    VECTOR_FIELDS(struct frame);
    bool has_checksums;
};

/* Adds the frame that follows the last one. */
struct dbgfs_error *frame_table_add(struct frame_table *table, uint64_t stored_size, uint64_t size);

/* These fail as `seekable_open` and `seekable_salvage` do. Free the items either way. */
struct dbgfs_error *frame_table_read(struct extent file, struct frame_table *table);
struct dbgfs_error *frame_table_scan(struct extent file, struct frame_table *table);

/* Appends the skippable frame that ends the file. */
void frame_table_format(const struct frame_table *table, struct buffer *bytes);

/* Where a further frame would start. */
struct frame frame_table_end(const struct frame_table *table);
