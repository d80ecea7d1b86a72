#include "format/gsym/encode.h"

#include "base/fast_search.h"
#include "format/gsym/gsym.h"

#include <sys/param.h>

/* The steps of line that a one-byte opcode can take. They leave it 28 steps of address. */
enum {
    MIN_STEP = -2,
    MAX_STEP = 6,
    STEP_COUNT = MAX_STEP - MIN_STEP + 1,
    MAX_SPECIAL = UINT8_MAX - GSYM_LINE_FIRST_SPECIAL,
};

struct line_writer {
    struct buffer *out;
    struct line_row last;
    bool has_rows;
};

static void write_row(struct line_writer *writer, struct line_row row)
{
    struct buffer *out = writer->out;
    if (!writer->has_rows) {
        buffer_append_sleb(out, MIN_STEP);
        buffer_append_sleb(out, MAX_STEP);
        buffer_append_uleb(out, row.line);
        writer->last.line = row.line;
        writer->has_rows = true;
    }
    if (row.file != writer->last.file) {
        VECTOR_PUSH(out, GSYM_LINE_SET_FILE);
        buffer_append_uleb(out, row.file);
    }
    const uint64_t distance = row.address - writer->last.address;
    const bool is_near = distance < (MAX_SPECIAL + 1) / STEP_COUNT;
    int64_t step = (int64_t)row.line - writer->last.line;
    if (step != 0 && (!is_near || step < MIN_STEP || step > MAX_STEP)) {
        VECTOR_PUSH(out, GSYM_LINE_ADVANCE_LINE);
        buffer_append_sleb(out, step);
        step = 0;
    }
    if (is_near) {
        VECTOR_PUSH(out, (uint8_t)(GSYM_LINE_FIRST_SPECIAL + distance * STEP_COUNT +
                                   (uint64_t)(step - MIN_STEP)));
    } else {
        VECTOR_PUSH(out, GSYM_LINE_ADVANCE_ADDRESS);
        buffer_append_uleb(out, distance);
    }
    writer->last = row;
}

static void write_run(struct line_writer *writer, const struct line_run *run,
                      struct address_range range)
{
    size_t index = PARTITION_POINT(i, run->row_count, run->rows[i].address <= range.start) - 1;
    for (; index < run->row_count && run->rows[index].address < range.end; index++) {
        struct line_row row = run->rows[index];
        row.address = MAX(row.address, range.start);
        write_row(writer, row);
    }
}

void encode_lines(const struct layout *layout, const struct function *function, uint64_t next_start,
                  struct buffer *out)
{
    const struct address_range code = function->range;
    struct line_writer writer = {.out = out, .last = {.address = code.start, .file = 1}};
    const struct line_run *runs = layout->runs.items;
    uint64_t covered = code.start;
    for (size_t index = PARTITION_POINT(i, layout->runs.count, runs[i].range.end <= code.start);
         index < layout->runs.count && runs[index].range.start < code.end; index++) {
        const struct address_range range = {MAX(runs[index].range.start, code.start),
                                            MIN(runs[index].range.end, next_start)};
        if (writer.has_rows && range.start > covered)
            write_row(&writer, (struct line_row){.address = covered});
        write_run(&writer, &runs[index], range);
        covered = range.end;
    }

    if (!writer.has_rows && function->file_number)
        write_row(&writer, (struct line_row){code.start, function->file_number, 0});
    else if (writer.has_rows && covered < code.end)
        write_row(&writer, (struct line_row){.address = covered});
    else if (writer.has_rows && covered > code.end)
        write_row(&writer, (struct line_row){covered, writer.last.file, writer.last.line});
    if (writer.has_rows)
        VECTOR_PUSH(out, GSYM_LINE_END);
}
