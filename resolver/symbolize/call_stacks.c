#include "symbolize/call_stacks.h"

enum {
    MAX_OPEN_CALLS = 1000000,
    MAX_BUSY_THREADS = 100000,
    /* Exits that match no call may look this far down the stack, on average. */
    SEARCH_PER_LINE = 64,
    NO_CALLS = 1, /* In `tops`. */
};

static void forget_idle_threads(struct call_stacks *stacks)
{
    struct number_map all = TAKE(stacks->tops);
    for (size_t i = 0; i < all.capacity; i++)
        if (all.slots[i].value > NO_CALLS)
            number_map_set(&stacks->tops, all.slots[i].key, all.slots[i].value);
    number_map_clear(&all);
}

static uint32_t top_of(const struct call_stacks *stacks, uint64_t thread)
{
    const uint64_t stored = number_map_get(&stacks->tops, thread);
    return stored ? (uint32_t)stored - 1 : 0;
}

struct dbgfs_error *call_stacks_enter(struct call_stacks *stacks, uint64_t thread,
                                      uint64_t function, uint32_t *place)
{
    if (stacks->calls.count == 0)
        VECTOR_PUSH(&stacks->calls, (struct open_call){0});
    if (!stacks->first_free) {
        if (stacks->calls.count > MAX_OPEN_CALLS)
            return dbgfs_error_new(DBGFS_LIMIT, "more than %d calls have no exit", MAX_OPEN_CALLS);
        stacks->first_free = (uint32_t)stacks->calls.count;
        VECTOR_PUSH(&stacks->calls, (struct open_call){0});
    }
    const uint32_t parent = top_of(stacks, thread);
    if (!parent && ++stacks->busy_threads > MAX_BUSY_THREADS)
        return dbgfs_error_new(DBGFS_LIMIT, "more than %d threads are in calls", MAX_BUSY_THREADS);
    if (stacks->tops.count > 2 * (size_t)MAX_BUSY_THREADS)
        forget_idle_threads(stacks);

    struct open_call *calls = stacks->calls.items;
    *place = stacks->first_free;
    stacks->first_free = calls[*place].parent;
    calls[*place] = (struct open_call){
        .function = function, .parent = parent, .depth = calls[parent].depth + 1};
    number_map_set(&stacks->tops, thread, *place + 1);
    stacks->search_credit += SEARCH_PER_LINE;
    return NULL;
}

uint32_t call_stacks_exit(struct call_stacks *stacks, uint64_t thread, uint64_t function)
{
    const uint32_t top = top_of(stacks, thread);
    if (!top)
        return 1;
    struct open_call *calls = stacks->calls.items;
    uint32_t match = top;
    for (stacks->search_credit += SEARCH_PER_LINE; calls[match].function != function;) {
        match = calls[match].parent;
        if (!match || --stacks->search_credit == 0)
            return calls[top].depth + 1;
    }
    const uint32_t outer = calls[match].parent;
    calls[match].parent = stacks->first_free;
    stacks->first_free = top;
    stacks->busy_threads -= !outer;
    number_map_set(&stacks->tops, thread, outer + 1);
    return calls[match].depth;
}

void call_stacks_clear(struct call_stacks *stacks)
{
    free(stacks->calls.items);
    number_map_clear(&stacks->tops);
    *stacks = (struct call_stacks){0};
}
