/* The blocks of an xz file, which decode independently. */
#pragma once

#include "format/codec.h"

struct segments {
    VECTOR_FIELDS(struct segment);
};

/* Adds a segment for each block. Fails, adding none, if the index is missing or damaged. */
struct dbgfs_error *xz_index_read(struct extent file, struct segments *blocks);
