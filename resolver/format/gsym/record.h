/* The lines and inlined calls of one GSYM record, decoded for look-up. */
#pragma once

#include "format/cursor.h"

/* A name's offset, a file's number and a line. 0 is unknown. */
struct gsym_frame {
    uint32_t name;
    uint32_t file;
    uint32_t line;
};

struct gsym_frames {
    VECTOR_FIELDS(struct gsym_frame);
    uint32_t offset; /* Of the address in its function; 0 if no function is known to reach it. */
};

/* A record as stored. A part that it lacks has a zeroed cursor. */
struct gsym_parts {
    uint32_t size; /* Of the function, or 0 if that is unknown. */
    uint32_t name;
    struct cursor lines;
    struct cursor inlines;
};

/* One block of memory, so that a look-up has few places to fetch. The caller frees it. */
struct gsym_record {
    uint32_t size;
    uint32_t name;
    uint32_t row_count, span_count;
    uint32_t word_count;
    uint32_t words[]; /* The rows, the spans, then the calls. */
};

/* NULL if a part is damaged. */
struct gsym_record *gsym_record_decode(const struct gsym_parts *parts);

/* Replaces `frames` by those at `offset` in the function, innermost first; by none if the record
 * has nothing. */
void gsym_record_find(const struct gsym_record *record, uint64_t offset,
                      struct gsym_frames *frames);
