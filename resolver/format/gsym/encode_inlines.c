/*
 * GSYM needs each call's ranges inside its parent's, and apart from its siblings'. Compilers
 * promise neither. So each address goes to the last call that claims it, and to all the calls
 * around that.
 */
#include "format/gsym/encode.h"

#include <sys/param.h>

/* One of a call's ranges as they are written, in a list. */
struct call_span {
    struct address_range range;
    uint32_t next;
};

struct call_node {
    uint32_t first_span;
    uint32_t last_span;
    uint32_t span_count;
    bool has_children;
};

struct tree {
    struct inline_scratch *scratch;
    const struct inlined_call *calls;
    uint32_t first_call;
};

static struct call_node *node_of(const struct tree *tree, uint32_t call)
{
    return &tree->scratch->nodes.items[call - tree->first_call];
}

static void give_range(const struct tree *tree, uint32_t call, struct address_range range)
{
    struct inline_scratch *scratch = tree->scratch;
    for (bool is_outer = false; call != NO_INDEX;
         call = tree->calls[call].parent, is_outer = true) {
        struct call_node *node = node_of(tree, call);
        node->has_children |= is_outer;
        if (node->span_count > 0 &&
            scratch->spans.items[node->last_span].range.end == range.start) {
            scratch->spans.items[node->last_span].range.end = range.end;
            continue;
        }
        const uint32_t span = (uint32_t)scratch->spans.count;
        VECTOR_PUSH(&scratch->spans, (struct call_span){.range = range});
        if (node->span_count++ == 0)
            node->first_span = span;
        else
            scratch->spans.items[node->last_span].next = span;
        node->last_span = span;
    }
}

/* `active` is a heap with the last call on top. */
static void activate(struct inline_scratch *scratch, const struct call_range *range)
{
    VECTOR_PUSH(&scratch->active, range);
    const struct call_range **heap = scratch->active.items;
    size_t at = scratch->active.count - 1;
    for (; at > 0 && heap[(at - 1) / 2]->call < range->call; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = range;
}

static void drop_top(struct inline_scratch *scratch)
{
    const struct call_range **heap = scratch->active.items;
    const size_t count = --scratch->active.count;
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1]->call > heap[child]->call;
        if (heap[child]->call <= heap[count]->call)
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
}

static int compare_starts(const void *left, const void *right)
{
    return COMPARE(((const struct call_range *)left)->range.start,
                   ((const struct call_range *)right)->range.start);
}

static void share_addresses(const struct tree *tree)
{
    struct inline_scratch *scratch = tree->scratch;
    VECTOR_SORT(&scratch->ranges, compare_starts);
    uint64_t at = 0;
    for (size_t i = 0; i <= scratch->ranges.count; i++) {
        const struct call_range *next =
            i < scratch->ranges.count ? &scratch->ranges.items[i] : NULL;
        const uint64_t limit = next ? next->range.start : UINT64_MAX;
        while (scratch->active.count > 0 && at < limit) {
            const struct call_range *top = scratch->active.items[0];
            const uint64_t end = MIN(top->range.end, limit);
            if (at < end)
                give_range(tree, top->call, (struct address_range){at, end});
            at = MAX(at, end);
            if (top->range.end <= limit)
                drop_top(scratch);
        }
        at = limit;
        if (next)
            activate(scratch, next);
    }
    scratch->active.count = 0;
}

static void write_call(struct buffer *out, bool has_children, const struct inlined_call *call)
{
    VECTOR_PUSH(out, has_children);
    buffer_append_number(out, call->name_offset, 4, ORDER_LITTLE);
    buffer_append_uleb(out, call->file);
    buffer_append_uleb(out, call->line);
}

static void write_range(struct buffer *out, struct address_range range, uint64_t base)
{
    buffer_append_uleb(out, range.start - base);
    buffer_append_uleb(out, range.end - range.start);
}

static void write_tree(const struct tree *tree, const struct function *function, struct buffer *out)
{
    struct inline_scratch *scratch = tree->scratch;
    const struct call_span *spans = scratch->spans.items;
    buffer_append_uleb(out, 1);
    write_range(out, function->range, function->range.start);
    write_call(out, true, &(struct inlined_call){.name_offset = function->name_offset});

    VECTOR_PUSH(&scratch->path, NO_INDEX);
    for (uint32_t index = tree->first_call; index - tree->first_call < scratch->nodes.count;
         index++) {
        const struct call_node *node = node_of(tree, index);
        const uint32_t parent = tree->calls[index].parent;
        if (node->span_count == 0)
            continue;
        for (; scratch->path.items[scratch->path.count - 1] != parent; scratch->path.count--)
            VECTOR_PUSH(out, 0);
        const uint64_t base = parent == NO_INDEX
                                  ? function->range.start
                                  : spans[node_of(tree, parent)->first_span].range.start;
        buffer_append_uleb(out, node->span_count);
        for (uint32_t i = 0, span = node->first_span; i < node->span_count;
             i++, span = spans[span].next)
            write_range(out, spans[span].range, base);
        write_call(out, node->has_children, &tree->calls[index]);
        if (node->has_children)
            VECTOR_PUSH(&scratch->path, index);
    }
    for (; scratch->path.count > 0; scratch->path.count--)
        VECTOR_PUSH(out, 0);
}

void encode_inlines(const struct function *function, struct inline_scratch *scratch,
                    struct buffer *out)
{
    const struct unit_code *unit = function->unit;
    if (!unit)
        return;
    const struct subprogram *subprogram = &unit->subprograms.items[function->subprogram];
    scratch->ranges.count = scratch->spans.count = scratch->nodes.count = 0;
    for (uint32_t i = subprogram->first_range; i < subprogram->end_range; i++) {
        struct call_range part = unit->call_ranges.items[i];
        part.range.start = MAX(part.range.start, function->range.start);
        part.range.end = MIN(part.range.end, function->range.end);
        if (part.range.start < part.range.end &&
            unit->calls.items[part.call].subprogram == function->subprogram)
            VECTOR_PUSH(&scratch->ranges, part);
    }
    if (scratch->ranges.count == 0)
        return;
    for (uint32_t i = subprogram->first_call; i < subprogram->end_call; i++)
        VECTOR_PUSH(&scratch->nodes, (struct call_node){0});

    const struct tree tree = {scratch, unit->calls.items, subprogram->first_call};
    share_addresses(&tree);
    write_tree(&tree, function, out);
}

void inline_scratch_clear(struct inline_scratch *scratch)
{
    free(scratch->ranges.items);
    free(scratch->active.items);
    free(scratch->spans.items);
    free(scratch->nodes.items);
    free(scratch->path.items);
}
