#include "format/gsym/record.h"

#include "format/gsym/gsym.h"
#include "format/gsym/search.h"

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

static uint32_t saturated_sum(uint32_t a, uint64_t b)
{
    return a + (uint32_t)MIN(b, UINT32_MAX - a);
}

bool gsym_record_read_lines(struct gsym_record *record, struct cursor in)
{
    const uint64_t min_step = (uint64_t)cursor_sleb(&in);
    const uint64_t steps = (uint64_t)cursor_sleb(&in) - min_step + 1;
    const uint32_t step_count = (uint32_t)MIN(steps, UINT8_MAX);
    struct record_row row = {.file = 1, .line = (uint32_t)cursor_uleb(&in)};
    if (step_count == 0 || record->rows.count > 0)
        return false;
    for (uint8_t opcode; (opcode = cursor_u8(&in)) != GSYM_LINE_END;) {
        if (opcode == GSYM_LINE_SET_FILE) {
            row.file = (uint32_t)cursor_uleb(&in);
        } else if (opcode == GSYM_LINE_ADVANCE_LINE) {
            row.line += (uint32_t)cursor_sleb(&in);
        } else if (opcode == GSYM_LINE_ADVANCE_ADDRESS) {
            row.offset = saturated_sum(row.offset, cursor_uleb(&in));
            VECTOR_PUSH(&record->rows, row);
        } else {
            const uint32_t special = opcode - (uint32_t)GSYM_LINE_FIRST_SPECIAL;
            row.offset = saturated_sum(row.offset, special / step_count);
            row.line += (uint32_t)min_step + special % step_count;
            VECTOR_PUSH(&record->rows, row);
        }
    }
    return !in.failed;
}

struct call_reader {
    struct gsym_record *record;
    struct cursor in;
    VECTOR(struct record_range) ranges;
};

/* False at the end of a list of calls. */
static bool read_call(struct call_reader *reader, uint32_t parent, uint32_t base, unsigned depth)
{
    struct cursor *in = &reader->in;
    const uint32_t index = (uint32_t)reader->record->calls.count;
    const size_t first_range = reader->ranges.count;
    for (uint64_t left = cursor_uleb(in); left > 0 && !in->failed; left--) {
        const uint32_t start = saturated_sum(base, cursor_uleb(in));
        VECTOR_PUSH(&reader->ranges,
                    (struct record_range){start, saturated_sum(start, cursor_uleb(in)), index});
    }
    if (reader->ranges.count == first_range)
        return false;
    const bool has_children = cursor_u8(in);
    struct record_call call = {.parent = parent, .site.name = cursor_u32(in)};
    call.site.file = (uint32_t)cursor_uleb(in);
    call.site.line = (uint32_t)cursor_uleb(in);
    VECTOR_PUSH(&reader->record->calls, call);
    if (depth > GSYM_MAX_INLINE_DEPTH)
        cursor_fail(in);
    for (bool more = has_children; more;)
        more = read_call(reader, index, reader->ranges.items[first_range].start, depth + 1);
    return true;
}

static int compare_ranges(const void *left, const void *right)
{
    const struct record_range *a = left;
    const struct record_range *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->call, b->call);
}

static void add_span(struct gsym_record *record, uint32_t offset, uint32_t call)
{
    if (record->spans.count > 0 && record->spans.items[record->spans.count - 1].offset == offset)
        record->spans.count--;
    VECTOR_PUSH(&record->spans, (struct record_span){offset, call});
}

/* `ranges` are in order of start. Those that are still open are stacked at its front. */
static void flatten(struct gsym_record *record, struct record_range *ranges, size_t count)
{
    size_t open = 0;
    uint32_t at = 0;
    for (size_t i = 0; i <= count; i++) {
        const uint32_t next = i < count ? ranges[i].start : UINT32_MAX;
        while (open > 0 && ranges[open - 1].end <= next) {
            at = MAX(at, ranges[open - 1].end);
            open--;
            add_span(record, at, open > 0 ? ranges[open - 1].call : 0);
        }
        if (i < count) {
            at = next;
            add_span(record, at, ranges[i].call);
            ranges[open++] = ranges[i];
        }
    }
}

bool gsym_record_read_inlines(struct gsym_record *record, struct cursor in)
{
    if (record->calls.count > 0)
        return false;
    struct call_reader reader = {.record = record, .in = in};
    read_call(&reader, 0, 0, 0);
    VECTOR_SORT(&reader.ranges, compare_ranges);
    flatten(record, reader.ranges.items, reader.ranges.count);
    free(reader.ranges.items);
    return !reader.in.failed;
}

size_t gsym_record_weight(const struct gsym_record *record)
{
    return sizeof *record + record->rows.capacity * sizeof(struct record_row) +
           record->calls.capacity * sizeof(struct record_call) +
           record->spans.capacity * sizeof(struct record_span);
}

void gsym_record_clear(struct gsym_record *record)
{
    free(record->rows.items);
    free(record->calls.items);
    free(record->spans.items);
    *record = (struct gsym_record){0};
}

void gsym_record_find(const struct gsym_record *record, uint64_t offset, struct gsym_frames *frames)
{
    const struct record_row *rows = record->rows.items;
    const size_t row = PARTITION_POINT(i, record->rows.count, rows[i].offset <= offset);
    const bool is_inside = offset < record->size || record->size == 0;
    frames->count = 0;
    if (!is_inside && (row == 0 || row == record->rows.count))
        return;
    struct gsym_frame place = {0};
    if (row > 0)
        place = (struct gsym_frame){.file = rows[row - 1].file, .line = rows[row - 1].line};

    const struct record_span *spans = record->spans.items;
    const size_t span = PARTITION_POINT(i, record->spans.count, spans[i].offset <= offset);
    for (uint32_t index = is_inside && span > 0 ? spans[span - 1].call : 0; index > 0;) {
        const struct record_call *call = &record->calls.items[index];
        VECTOR_PUSH(frames, (struct gsym_frame){call->site.name, place.file, place.line});
        place = call->site;
        index = call->parent;
    }
    VECTOR_PUSH(frames, (struct gsym_frame){is_inside ? record->name : 0, place.file, place.line});
}
