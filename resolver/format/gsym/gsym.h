/*
 * GSYM, LLVM's format for turning addresses into functions, lines and inlined calls.
 *
 * A file holds a header, the sorted start addresses of the functions, the offset of each one's
 * record, a table of source files, the strings and the records. A record is a size, a name and a
 * list of parts.
 *
 * A row of a line table holds up to the next row, and the last one up to the function's end. dbgfs
 * puts rows past that end for the padding that follows. LLVM's readers never reach them.
 */
#pragma once

#include "dbgfs/id.h"
#include "format/cursor.h"

enum {
    GSYM_MAGIC = 0x4753594d,
    GSYM_VERSION = 1,
    GSYM_HEADER_SIZE = 48,
    GSYM_FILE_ENTRY_SIZE = 8,
    GSYM_UUID_MAX = 20, /* A longer build ID is cut to this. */
    GSYM_MAX_INLINE_DEPTH = 1024,
    GSYM_MAX_PARTS = 16,
};

enum gsym_part {
    GSYM_PART_END,
    GSYM_PART_LINES,
    GSYM_PART_INLINES,
};

enum gsym_line_opcode {
    GSYM_LINE_END,
    GSYM_LINE_SET_FILE,
    GSYM_LINE_ADVANCE_ADDRESS, /* Adds a row. */
    GSYM_LINE_ADVANCE_LINE,
    GSYM_LINE_FIRST_SPECIAL, /* These advance both, and add a row. */
};

struct gsym_header {
    enum byte_order order;
    size_t address_size; /* Of an offset from `base_address`: 1, 2, 4 or 8. */
    uint64_t base_address;
    uint32_t function_count;
    uint32_t strings_offset;
    uint32_t strings_size;
    struct dbgfs_id uuid;
};

/* Whether a file that starts with these bytes is a GSYM. It takes 6 to tell. */
bool gsym_has_magic(const void *bytes, size_t size);

struct dbgfs_error *gsym_read_header(struct extent file, struct gsym_header *header);

/* The build ID or Mach-O UUID of the program that the file describes, or none. */
struct dbgfs_error *gsym_uuid(struct extent file, struct dbgfs_id *uuid);
