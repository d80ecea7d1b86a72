/* The calls that each thread of a trace is in. Zeroed, there are none. */
#pragma once

#include "base/number_map.h"
#include "base/vector.h"
#include "dbgfs/error.h"

struct open_call {
    uint64_t function;
    uint32_t parent; /* A place in `calls`. Place 0 stands for no call. */
    uint32_t depth;  /* 1 for a thread's outermost call. */
    /* For the profile: its node for this stack, good while the generation is the same. */
    uint32_t node, generation;
};

struct call_stacks {
    VECTOR(struct open_call) calls;
    uint32_t first_free;    /* The others follow by `parent`. */
    struct number_map tops; /* By thread, the place of its innermost call plus one. */
    size_t busy_threads;
    uint64_t search_credit;
};

/* Gives the place of the new call. */
struct dbgfs_error *call_stacks_enter(struct call_stacks *stacks, uint64_t thread,
                                      uint64_t function, uint32_t *place);

/*
 * Ends the thread's innermost call of `function`, and any calls in it that a longjmp left open. If
 * there is none, nothing ends. Returns the depth that the call had, or would have had.
 */
uint32_t call_stacks_exit(struct call_stacks *stacks, uint64_t thread, uint64_t function);

void call_stacks_clear(struct call_stacks *stacks);
