#include "symbolize/profile.h"

enum {
    MAX_FUNCTIONS = 500000,
    MAX_STACKS = 250000,
    MAX_STACK_DEPTH = 1024, /* Deeper calls count for the one at this depth. */
};

struct profile_node {
    uint64_t function; /* An address of the file. */
    uint64_t slide;    /* Of the run that first called it. */
    uint64_t calls;
    uint32_t parent; /* A place plus one, or 0. */
};

/* The node's place plus one. */
static uint32_t find_node(struct profile *profile, uint32_t parent, uint64_t address)
{
    const uint64_t slide = profile->names->slide;
    const uint64_t function = address - slide;
    /* Two pairs may mix to one key. The later then takes the next key that is free. */
    for (uint64_t key = function + parent * UINT64_C(0xd6e8feb86659fd93);; key++) {
        const uint32_t known = (uint32_t)number_map_get(&profile->places, key);
        if (!known) {
            VECTOR_PUSH(&profile->nodes, (struct profile_node){function, slide, 0, parent});
            number_map_set(&profile->places, key, profile->nodes.count);
            return (uint32_t)profile->nodes.count;
        }
        const struct profile_node *node = &profile->nodes.items[known - 1];
        if (node->function == function && node->parent == parent)
            return known;
    }
}

static struct dbgfs_error *append_name(struct profile *profile, const struct profile_node *node)
{
    trace_names_set_slide(profile->names, node->slide);
    return trace_names_append(profile->names, ROLE_FUNCTION, node->function + node->slide,
                              &profile->output->pending);
}

/* Names are written last, but a log of another build must fail at the line that shows it. */
static struct dbgfs_error *count_call(struct profile *profile, uint32_t node, uint64_t function)
{
    struct trace_name name = {0};
    if (profile->nodes.items[node - 1].calls++ > 0)
        return NULL;
    return trace_names_find(profile->names, ROLE_FUNCTION, function, &name);
}

struct dbgfs_error *profile_count_function(struct profile *profile, uint64_t function)
{
    const uint32_t node = find_node(profile, 0, function);
    if (node > MAX_FUNCTIONS)
        return dbgfs_error_new(DBGFS_LIMIT, "more than %d functions are called", MAX_FUNCTIONS);
    return count_call(profile, node, function);
}

static int compare_calls(const void *left, const void *right)
{
    const struct profile_node *a = left;
    const struct profile_node *b = right;
    return a->calls != b->calls ? COMPARE(b->calls, a->calls) : COMPARE(a->function, b->function);
}

struct dbgfs_error *profile_write_functions(struct profile *profile)
{
    struct buffer *out = &profile->output->pending;
    number_map_clear(&profile->places);
    VECTOR_SORT(&profile->nodes, compare_calls);
    VECTOR_EACH(node, &profile->nodes) {
        append_digits(out, node->calls, 10, 1);
        append_text(out, " ");
        TRY(append_name(profile, node));
        append_text(out, "\n");
        TRY(output_drain(profile->output));
    }
    return NULL;
}

static uint32_t node_of_call(struct profile *profile, struct open_call *calls, uint32_t place)
{
    /* Calls from before the last write have no nodes. Those too deep need none of their own. */
    uint32_t outer = place;
    while (calls[outer].depth > MAX_STACK_DEPTH &&
           calls[outer].generation != profile->generation + 1)
        outer = calls[outer].parent;
    if (outer && calls[outer].generation != profile->generation + 1) {
        const uint32_t parent = node_of_call(profile, calls, calls[outer].parent);
        calls[outer].node = find_node(profile, parent, calls[outer].function);
        calls[outer].generation = profile->generation + 1;
    }
    for (uint32_t inner = place; inner != outer; inner = calls[inner].parent) {
        calls[inner].node = calls[outer].node;
        calls[inner].generation = calls[outer].generation;
    }
    return calls[place].node;
}

struct dbgfs_error *profile_count_stack(struct profile *profile, struct call_stacks *stacks,
                                        uint32_t place)
{
    if (profile->nodes.count > MAX_STACKS)
        TRY(profile_write_stacks(profile));
    const uint32_t node = node_of_call(profile, stacks->calls.items, place);
    return count_call(profile, node, stacks->calls.items[place].function);
}

static struct dbgfs_error *append_stack(struct profile *profile, const struct profile_node *node)
{
    struct buffer *out = &profile->output->pending;
    if (node->parent) {
        TRY(append_stack(profile, &profile->nodes.items[node->parent - 1]));
        append_text(out, ";");
    }
    const size_t start = out->count;
    TRY(append_name(profile, node));
    /* Rust's array types have semicolons, which would split the frame. */
    for (uint8_t *at = out->items + start;
         (at = memchr(at, ';', (size_t)(out->items + out->count - at)));)
        *at = ':';
    return output_drain(profile->output);
}

struct dbgfs_error *profile_write_stacks(struct profile *profile)
{
    struct buffer *out = &profile->output->pending;
    const uint64_t slide = profile->names->slide;
    VECTOR_EACH(node, &profile->nodes) {
        if (node->calls == 0)
            continue;
        TRY(append_stack(profile, node));
        append_text(out, " ");
        append_digits(out, node->calls, 10, 1);
        append_text(out, "\n");
    }
    trace_names_set_slide(profile->names, slide);
    profile_clear(profile);
    profile->generation++;
    return NULL;
}

void profile_clear(struct profile *profile)
{
    free(TAKE(profile->nodes).items);
    number_map_clear(&profile->places);
}
