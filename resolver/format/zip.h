/* The central directory of a zip file. */
#pragma once

#include "format/cursor.h"

enum zip_method {
    ZIP_STORED = 0,
    ZIP_DEFLATED = 8,
};

struct zip_entry {
    char *name; /* With slashes, also where it was stored with backslashes. */
    uint64_t header_offset;
    uint64_t packed_size;
    uint64_t size;
    uint32_t crc;
    uint16_t method;
    uint16_t mode; /* A Unix file mode, or 0. */
    bool is_encrypted;
};

struct zip_entries {
    VECTOR_FIELDS(struct zip_entry);
};

/* Clear `entries`, which starts zeroed, either way. */
struct dbgfs_error *zip_read_directory(struct extent file, struct zip_entries *entries);
void zip_entries_clear(struct zip_entries *entries);

/* Where an entry's packed bytes are. */
struct dbgfs_error *zip_locate(struct extent file, const struct zip_entry *entry,
                               struct extent *packed);
