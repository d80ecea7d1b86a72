#include "symbolize/trace.h"

#include "symbolize/profile.h"

#include <inttypes.h>
#include <strings.h>
#include <sys/param.h>

#define HEADER_WORD "ADDRESS_OF_MAIN"

enum {
    MAX_INDENT = 200, /* Deeper calls show their depth as a number. */
    MAX_WARNINGS = 10,
    SYMBOLIZER_CACHE_LIMIT = 15 << 20,
    SMALLEST_PAGE = 4096,
};

struct event {
    bool is_entry;
    uint64_t thread, function, caller;
};

struct tracer {
    const struct trace_options *options;
    struct output output;
    struct trace_names names;
    struct call_stacks stacks;
    struct profile profile;
    uint64_t main; /* In the file. */
    bool has_header;
    uint64_t malformed_count, first_malformed;
};

/* Reads a number that follows blanks. NULL gives NULL. */
static inline const char *parse_field(const char *text, uint64_t *number)
{
    const char *start = text ? skip_blanks(text) : NULL;
    if (start == text)
        return NULL;
    *number = 0;
    if (*start != '(')
        return parse_hex(start, number);
    return strncasecmp(start, "(nil)", 5) == 0 ? start + 5 : NULL;
}

static bool is_line_end(const char *text)
{
    return text && *skip_blanks(text) == '\n';
}

static bool parse_event(const char *text, struct event *event)
{
    event->is_entry = *text == 'e' || *text == 'E';
    if (!event->is_entry && *text != 'x' && *text != 'X')
        return false;
    text = parse_field(text + 1, &event->thread);
    text = parse_field(text, &event->function);
    return is_line_end(parse_field(text, &event->caller));
}

static bool parse_header(const char *text, uint64_t *main)
{
    return strncasecmp(text, HEADER_WORD, strlen(HEADER_WORD)) == 0 &&
           is_line_end(parse_field(text + strlen(HEADER_WORD), main));
}

static struct dbgfs_error *write_event(struct tracer *tracer, const struct event *event,
                                       uint32_t depth)
{
    struct buffer *out = &tracer->output.pending;
    struct trace_name function = {0};
    TRY(trace_names_find(&tracer->names, ROLE_FUNCTION, event->function, &function));
    append_text(out, "[");
    append_digits(out, event->thread, 16, 1);
    append_text(out, "] ");
    const size_t indent = 2 * (size_t)MIN(depth - 1, MAX_INDENT);
    VECTOR_RESERVE(out, indent);
    memset(out->items + out->count, ' ', indent);
    out->count += indent;
    if (depth - 1 > MAX_INDENT) {
        append_text(out, "<");
        append_digits(out, depth - 1, 10, 1);
        append_text(out, "> ");
    }
    append_text(out, event->is_entry ? "Enter " : "Exit ");
    append_bytes(out, function.bytes, function.size);
    if (event->is_entry) {
        append_text(out, ", called from ");
        TRY(trace_names_append(&tracer->names, ROLE_CALLER, event->caller, out));
    }
    append_text(out, "\n");
    return NULL;
}

static struct dbgfs_error *take_event(struct tracer *tracer, const struct event *event)
{
    const enum trace_format format = tracer->options->format;
    if (format == TRACE_COUNTS)
        return event->is_entry ? profile_count_function(&tracer->profile, event->function) : NULL;
    if (!event->is_entry) {
        const uint32_t depth = call_stacks_exit(&tracer->stacks, event->thread, event->function);
        return format == TRACE_TREE ? write_event(tracer, event, depth) : NULL;
    }
    uint32_t place = 0;
    TRY(call_stacks_enter(&tracer->stacks, event->thread, event->function, &place));
    return format == TRACE_TREE
               ? write_event(tracer, event, tracer->stacks.calls.items[place].depth)
               : profile_count_stack(&tracer->profile, &tracer->stacks, place);
}

static void warn(const struct tracer *tracer, const struct text_line *line, const char *what)
{
    warning_give(tracer->options->warnings,
                 dbgfs_error_new(DBGFS_CORRUPT, "line %" PRIu64 ": %s", line->number, what));
}

/* Programs move by whole pages, and pointers to Thumb code have the low bit set. */
static bool is_possible_slide(uint64_t slide)
{
    return slide % SMALLEST_PAGE <= 1;
}

/* Without a symbol of its own, or in LLVM's GSYM, the cold part of main is named "main" too. */
static void choose_main(struct tracer *tracer, uint64_t logged)
{
    uint64_t candidate = tracer->main;
    while (!is_possible_slide(logged - candidate))
        if (candidate == UINT64_MAX ||
            dbgfs_failed(symbolizer_find_function(tracer->names.symbolizer, "main", candidate + 1,
                                                  &candidate)))
            return;
    tracer->main = candidate;
}

static struct dbgfs_error *start_run(struct tracer *tracer, const struct text_line *line,
                                     uint64_t main)
{
    if (!tracer->has_header)
        choose_main(tracer, main);
    const uint64_t slide = main - tracer->main;
    if (!is_possible_slide(slide))
        return dbgfs_error_new(DBGFS_CORRUPT,
                               "line %" PRIu64 ": main cannot be at this address; " ANOTHER_BUILD,
                               line->number);
    trace_names_set_slide(&tracer->names, slide);
    call_stacks_clear(&tracer->stacks);
    tracer->has_header = true;
    return NULL;
}

static struct dbgfs_error *take_line(void *context, const struct text_line *line)
{
    struct tracer *tracer = context;
    if (line->is_rest)
        return NULL;
    const char *text =
        skip_blanks(line->number == 1 ? skip_byte_order_mark(line->text) : line->text);
    struct event event;
    uint64_t main = 0;
    if (tracer->has_header && parse_event(text, &event)) {
        struct dbgfs_error *error = take_event(tracer, &event);
        return error ? dbgfs_error_wrap(error, "line %" PRIu64, line->number) : NULL;
    }
    if (*text == '\n')
        return NULL;
    if (parse_header(text, &main)) {
        TRY(start_run(tracer, line, main));
    } else if (!tracer->has_header) {
        return dbgfs_error_new(
            DBGFS_CORRUPT, "line %" PRIu64 ": expected \"" HEADER_WORD " 0x...\"", line->number);
    } else if (line->ending == LINE_UNFINISHED) {
        warn(tracer, line, "the log is cut off");
    } else {
        if (tracer->malformed_count++ == 0)
            tracer->first_malformed = line->number;
        if (tracer->malformed_count <= MAX_WARNINGS)
            warn(tracer, line, "expected \"e|x <thread> <function> <caller>\"");
    }
    return NULL;
}

static struct dbgfs_error *write_profile(struct tracer *tracer)
{
    if (tracer->options->format == TRACE_COUNTS)
        return profile_write_functions(&tracer->profile);
    return tracer->options->format == TRACE_FOLDED ? profile_write_stacks(&tracer->profile) : NULL;
}

static struct dbgfs_error *run(struct tracer *tracer, struct byte_source input)
{
    TRY(symbolizer_find_function(tracer->names.symbolizer, "main", 0, &tracer->main));
    struct dbgfs_error *error = stream_lines(input, &tracer->output, take_line, tracer);
    /* A compressor that was killed leaves a log that is sound as far as it goes. */
    if (error && error->code == DBGFS_TRUNCATED)
        dbgfs_error_free(write_profile(tracer));
    TRY(error);
    if (!tracer->has_header)
        return dbgfs_error_new(DBGFS_CORRUPT, "the log is empty");
    TRY(write_profile(tracer));
    if (tracer->malformed_count == 0)
        return NULL;
    return dbgfs_error_new(DBGFS_CORRUPT,
                           "malformed lines: %" PRIu64 ", starting with line %" PRIu64,
                           tracer->malformed_count, tracer->first_malformed);
}

struct dbgfs_error *trace_convert(struct symbolizer *symbolizer,
                                  const struct trace_options *options, struct byte_source input,
                                  FILE *output)
{
    struct tracer tracer = {
        .options = options,
        .output = {.file = output},
        .names = {.symbolizer = symbolizer},
        .profile = {.names = &tracer.names, .output = &tracer.output},
    };
    symbolizer_set_cache_limit(symbolizer, SYMBOLIZER_CACHE_LIMIT);
    struct dbgfs_error *error = run(&tracer, input);
    profile_clear(&tracer.profile);
    call_stacks_clear(&tracer.stacks);
    trace_names_forget(&tracer.names);
    return output_finish(&tracer.output, error);
}
