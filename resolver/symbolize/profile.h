/* Counting the calls of a trace, by function or by stack. */
#pragma once

#include "symbolize/call_stacks.h"
#include "symbolize/stream.h"
#include "symbolize/trace_names.h"

/* Use one for functions or for stacks, not both. Set the first two fields and zero the rest. */
struct profile {
    struct trace_names *names;
    struct output *output;

    VECTOR(struct profile_node) nodes;
    struct number_map places; /* By function and parent, the place in `nodes` plus one. */
    uint32_t generation;      /* How often the nodes were written and dropped. */
};

struct dbgfs_error *profile_count_function(struct profile *profile, uint64_t function);
struct dbgfs_error *profile_write_functions(struct profile *profile);

/* Counts the call at `place`. When memory is full, it writes the stacks so far and starts anew. */
struct dbgfs_error *profile_count_stack(struct profile *profile, struct call_stacks *stacks,
                                        uint32_t place);
struct dbgfs_error *profile_write_stacks(struct profile *profile);

void profile_clear(struct profile *profile);
