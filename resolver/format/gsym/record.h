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
};

/* Addresses are offsets from the function's start. A zeroed record is empty. */
struct gsym_record {
    uint32_t size; /* 0 if unknown. */
    uint32_t name;
    VECTOR(struct record_row) rows;
    VECTOR(struct record_call) calls;
    VECTOR(struct record_span) spans;
};

/* These decode a part. False if it is damaged. */
bool gsym_record_read_lines(struct gsym_record *record, struct cursor in);
bool gsym_record_read_inlines(struct gsym_record *record, struct cursor in);

/* The bytes of memory that it takes. */
size_t gsym_record_weight(const struct gsym_record *record);
void gsym_record_clear(struct gsym_record *record);

/* Replaces `frames` by those at `offset`, innermost first; by none if the record has nothing. */
void gsym_record_find(const struct gsym_record *record, uint64_t offset,
                      struct gsym_frames *frames);
