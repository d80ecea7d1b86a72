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
};

/* The first is the function itself. Each is followed by the calls in it. */
struct record_call {
    uint32_t first_range, end_range;
    uint32_t next;          /* The first call that is not in it. */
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

/* False at the end of a list of calls. */
static bool read_call(struct gsym_record *record, struct cursor *in, uint32_t base, unsigned depth)
{
    struct record_call call = {.first_range = (uint32_t)record->ranges.count};
    for (uint64_t left = cursor_uleb(in); left > 0 && !in->failed; left--) {
        const uint32_t start = saturated_sum(base, cursor_uleb(in));
        VECTOR_PUSH(&record->ranges,
                    (struct record_range){start, saturated_sum(start, cursor_uleb(in))});
    }
    call.end_range = (uint32_t)record->ranges.count;
    if (call.end_range == call.first_range)
        return false;
    const bool has_children = cursor_u8(in);
    call.site.name = cursor_u32(in);
    call.site.file = (uint32_t)cursor_uleb(in);
    call.site.line = (uint32_t)cursor_uleb(in);
    if (depth > GSYM_MAX_INLINE_DEPTH)
        cursor_fail(in);

    const size_t index = record->calls.count;
    VECTOR_PUSH(&record->calls, call);
    const uint32_t start = record->ranges.items[call.first_range].start;
    for (bool more = has_children; more;)
        more = read_call(record, in, start, depth + 1);
    record->calls.items[index].next = (uint32_t)record->calls.count;
    return true;
}

bool gsym_record_read_inlines(struct gsym_record *record, struct cursor in)
{
    if (record->calls.count > 0)
        return false;
    read_call(record, &in, 0, 0);
    return !in.failed;
}

size_t gsym_record_weight(const struct gsym_record *record)
{
    return sizeof *record + record->rows.capacity * sizeof(struct record_row) +
           record->calls.capacity * sizeof(struct record_call) +
           record->ranges.capacity * sizeof(struct record_range);
}

void gsym_record_clear(struct gsym_record *record)
{
    free(record->rows.items);
    free(record->calls.items);
    free(record->ranges.items);
    *record = (struct gsym_record){0};
}

static bool call_holds(const struct gsym_record *record, const struct record_call *call,
                       uint64_t offset)
{
    const struct record_range *ranges = record->ranges.items + call->first_range;
    const size_t after =
        PARTITION_POINT(i, call->end_range - call->first_range, ranges[i].start <= offset);
    return after > 0 && offset < ranges[after - 1].end;
}

void gsym_record_find(const struct gsym_record *record, uint64_t offset, struct gsym_frames *frames)
{
    const struct record_row *rows = record->rows.items;
    const size_t after = PARTITION_POINT(i, record->rows.count, rows[i].offset <= offset);
    const bool is_inside = offset < record->size || record->size == 0;
    frames->count = 0;
    if (!is_inside && (after == 0 || after == record->rows.count))
        return;

    struct gsym_frame frame = {.name = is_inside ? record->name : 0};
    for (size_t i = 1, end = is_inside ? record->calls.count : 0; i < end;) {
        const struct record_call *call = &record->calls.items[i];
        if (!call_holds(record, call, offset)) {
            i = call->next;
            continue;
        }
        VECTOR_PUSH(frames, (struct gsym_frame){frame.name, call->site.file, call->site.line});
        frame.name = call->site.name;
        end = call->next;
        i++;
    }
    if (after > 0) {
        frame.file = rows[after - 1].file;
        frame.line = rows[after - 1].line;
    }
    VECTOR_PUSH(frames, frame);

    for (size_t i = 0; i < frames->count / 2; i++) {
        const struct gsym_frame outer = frames->items[i];
        frames->items[i] = frames->items[frames->count - 1 - i];
        frames->items[frames->count - 1 - i] = outer;
    }
}
