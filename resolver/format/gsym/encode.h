/* The parts of a function's record. Each function here adds nothing if it has nothing to say. */
#pragma once

#include "format/gsym/layout.h"

/* `next_start` is the address of the next function: lines up to there go with this one. */
void encode_lines(const struct layout *layout, const struct function *function, uint64_t next_start,
                  struct buffer *out);

/* Memory that one thread reuses from function to function. It starts zeroed. */
struct inline_scratch {
    VECTOR(struct call_range) ranges;
    VECTOR(const struct call_range *) active;
    VECTOR(struct call_span) spans;
    VECTOR(struct call_node) nodes;
    VECTOR(uint32_t) path;
};

void inline_scratch_clear(struct inline_scratch *scratch);

void encode_inlines(const struct function *function, struct inline_scratch *scratch,
                    struct buffer *out);
