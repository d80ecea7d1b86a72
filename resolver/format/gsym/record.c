#include "format/gsym/record.h"

#include "base/fast_search.h"
#include "format/gsym/gsym.h"

#include <sys/param.h>

struct record_row {
    uint32_t offset;
    uint32_t file;
    uint32_t line;
};

struct record_range {
    uint32_t start;
    uint32_t end;
    uint32_t call;
};

/* From `offset` up to the next of these, `call` is the innermost. */
struct record_span {
    uint32_t offset;
    uint32_t call;
};

/* The first is the function itself. Each comes after its parent. */
struct record_call {
    uint32_t parent;
    struct gsym_frame site; /* The callee's name, and the place of the call. */
};

struct draft {
    VECTOR(struct record_row) rows;
    VECTOR(struct record_span) spans;
    VECTOR(struct record_call) calls;
    VECTOR(struct record_range) ranges;
};

static void draft_clear(struct draft *draft)
{
    free(draft->rows.items);
    free(draft->spans.items);
    free(draft->calls.items);
    free(draft->ranges.items);
}

static uint32_t saturated_sum(uint32_t a, uint64_t b)
{
    return a + (uint32_t)MIN(b, UINT32_MAX - a);
}

static bool read_lines(struct draft *draft, struct cursor in)
{
    const uint64_t min_step = (uint64_t)cursor_sleb(&in);
    const uint64_t steps = (uint64_t)cursor_sleb(&in) - min_step + 1;
    const uint32_t step_count = (uint32_t)MIN(steps, UINT8_MAX);
    struct record_row row = {.file = 1, .line = (uint32_t)cursor_uleb(&in)};
    if (step_count == 0)
        return false;
    for (uint8_t opcode; (opcode = cursor_u8(&in)) != GSYM_LINE_END;) {
        if (opcode == GSYM_LINE_SET_FILE) {
            row.file = (uint32_t)cursor_uleb(&in);
        } else if (opcode == GSYM_LINE_ADVANCE_LINE) {
            row.line += (uint32_t)cursor_sleb(&in);
        } else if (opcode == GSYM_LINE_ADVANCE_ADDRESS) {
            row.offset = saturated_sum(row.offset, cursor_uleb(&in));
            VECTOR_PUSH(&draft->rows, row);
        } else {
            const uint32_t special = opcode - (uint32_t)GSYM_LINE_FIRST_SPECIAL;
            row.offset = saturated_sum(row.offset, special / step_count);
            row.line += (uint32_t)min_step + special % step_count;
            VECTOR_PUSH(&draft->rows, row);
        }
    }
    return !in.failed;
}

/* False at the end of a list of calls. */
static bool read_call(struct draft *draft, struct cursor *in, uint32_t parent, uint32_t base,
                      unsigned depth)
{
    const uint32_t index = (uint32_t)draft->calls.count;
    const size_t first_range = draft->ranges.count;
    for (uint64_t left = cursor_uleb(in); left > 0 && !in->failed; left--) {
        const uint32_t start = saturated_sum(base, cursor_uleb(in));
        VECTOR_PUSH(&draft->ranges,
                    (struct record_range){start, saturated_sum(start, cursor_uleb(in)), index});
    }
    if (draft->ranges.count == first_range)
        return false;
    const bool has_children = cursor_u8(in);
    struct record_call call = {.parent = parent, .site.name = cursor_u32(in)};
    call.site.file = (uint32_t)cursor_uleb(in);
    call.site.line = (uint32_t)cursor_uleb(in);
    VECTOR_PUSH(&draft->calls, call);
    if (depth > GSYM_MAX_INLINE_DEPTH)
        cursor_fail(in);
    for (bool more = has_children; more;)
        more = read_call(draft, in, index, draft->ranges.items[first_range].start, depth + 1);
    return true;
}

static int compare_ranges(const void *left, const void *right)
{
    const struct record_range *a = left;
    const struct record_range *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->call, b->call);
}

static void add_span(struct draft *draft, uint32_t offset, uint32_t call)
{
    if (draft->spans.count > 0 && draft->spans.items[draft->spans.count - 1].offset == offset)
        draft->spans.count--;
    VECTOR_PUSH(&draft->spans, (struct record_span){offset, call});
}

/* Turns ranges into spans. The ranges that are still open are stacked at the front of the list. */
static void flatten(struct draft *draft)
{
    VECTOR_SORT(&draft->ranges, compare_ranges);
    struct record_range *ranges = draft->ranges.items;
    const size_t count = draft->ranges.count;
    size_t open = 0;
    uint32_t at = 0;
    for (size_t i = 0; i <= count; i++) {
        const uint32_t next = i < count ? ranges[i].start : UINT32_MAX;
        while (open > 0 && ranges[open - 1].end <= next) {
            at = MAX(at, ranges[open - 1].end);
            open--;
            add_span(draft, at, open > 0 ? ranges[open - 1].call : 0);
        }
        if (i < count) {
            at = next;
            add_span(draft, at, ranges[i].call);
            ranges[open++] = ranges[i];
        }
    }
}

static void append_words(struct gsym_record *record, const void *bytes, size_t size)
{
    if (size > 0)
        memcpy(record->words + record->word_count, bytes, size);
    record->word_count += (uint32_t)(size / sizeof *record->words);
}

struct gsym_record *gsym_record_decode(const struct gsym_parts *parts)
{
    CLEANUP(draft_clear) struct draft draft = {0};
    struct cursor inlines = parts->inlines;
    if (inlines.data)
        read_call(&draft, &inlines, 0, 0, 0);
    if (inlines.failed || (parts->lines.data && !read_lines(&draft, parts->lines)))
        return NULL;
    flatten(&draft);

    const size_t rows_size = draft.rows.count * sizeof *draft.rows.items;
    const size_t spans_size = draft.spans.count * sizeof *draft.spans.items;
    const size_t calls_size = draft.calls.count * sizeof *draft.calls.items;
    struct gsym_record *record =
        memory_allocate(sizeof *record + rows_size + spans_size + calls_size);
    *record = (struct gsym_record){parts->size, parts->name, (uint32_t)draft.rows.count,
                                   (uint32_t)draft.spans.count, 0};
    append_words(record, draft.rows.items, rows_size);
    append_words(record, draft.spans.items, spans_size);
    append_words(record, draft.calls.items, calls_size);
    return record;
}

void gsym_record_find(const struct gsym_record *record, uint64_t offset, struct gsym_frames *frames)
{
    const struct record_row *rows = (const void *)record->words;
    const struct record_span *spans = (const void *)(rows + record->row_count);
    const struct record_call *calls = (const void *)(spans + record->span_count);
    const size_t row = PARTITION_POINT(i, record->row_count, rows[i].offset <= offset);
    const size_t span = PARTITION_POINT(i, record->span_count, spans[i].offset <= offset);
    const bool is_inside = offset < record->size || record->size == 0;
    frames->count = 0;
    frames->offset = offset < record->size ? (uint32_t)offset : 0;
    if (!is_inside && (row == 0 || row == record->row_count))
        return;
    struct gsym_frame place = {0};
    if (row > 0)
        place = (struct gsym_frame){.file = rows[row - 1].file, .line = rows[row - 1].line};

    for (uint32_t index = is_inside && span > 0 ? spans[span - 1].call : 0; index > 0;) {
        const struct record_call *call = &calls[index];
        VECTOR_PUSH(frames, (struct gsym_frame){call->site.name, place.file, place.line});
        place = call->site;
        index = call->parent;
    }
    VECTOR_PUSH(frames, (struct gsym_frame){is_inside ? record->name : 0, place.file, place.line});
}
