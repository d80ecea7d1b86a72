/* The decoding of one segment, by its reader at first and then on a thread of its own. */
#pragma once

#include "format/codec.h"

struct chunk {
    struct chunk *next;
    size_t size;
    uint64_t input_left; /* Of the segment, after this chunk. */
    bool is_last;
    struct dbgfs_error *error; /* Comes after the bytes of a last chunk. */
    uint8_t bytes[];
};

void chunk_free(struct chunk *chunk);

struct lane;

struct lane *lane_create(const struct segment *segment);
void lane_destroy(struct lane *lane);

/* From now on, decodes up to `size` bytes ahead of the reader, and past `end` only on demand. */
void lane_run_ahead(struct lane *lane, size_t size, uint64_t end);

/* The caller frees the chunk, and asks for none after the last. */
struct chunk *lane_next(struct lane *lane);
