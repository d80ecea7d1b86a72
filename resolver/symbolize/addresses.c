#include "symbolize/addresses.h"

#include <inttypes.h>
#include <jansson.h>

struct session {
    struct symbolizer *symbolizer;
    const struct address_options *options;
    struct output output;
};

struct query {
    bool is_valid;
    uint64_t address; /* As given. */
    uint64_t file_address;
};

static void write_frame(const struct address_options *options, const struct source_frame *frame,
                        struct buffer *out)
{
    if (options->functions) {
        append_text(out, frame->function ? frame->function : "??");
        append_text(out, options->pretty ? " at " : "\n");
    }
    append_text(out, frame->file ? frame->file : "??");
    append_text(out, ":");
    if (frame->line)
        append_digits(out, frame->line, 10, 1);
    append_text(out, frame->line ? "\n" : "?\n");
}

static void write_text(const struct address_options *options, struct query query,
                       struct source_frames frames, struct buffer *out)
{
    if (options->addresses) {
        append_text(out, "0x");
        append_digits(out, query.address, 16, options->is_32_bit ? 8 : 16);
        append_text(out, options->pretty ? ": " : "\n");
    }
    if (frames.count == 0) {
        append_text(out, !options->functions ? "??:0\n"
                         : options->pretty   ? "?? ??:0\n"
                                             : "??\n??:0\n");
        return;
    }
    write_frame(options, &frames.items[0], out);
    for (size_t i = 1; options->inlines && i < frames.count; i++) {
        if (options->pretty)
            append_text(out, " (inlined by) ");
        write_frame(options, &frames.items[i], out);
    }
}

static int take_json(const char *bytes, size_t size, void *context)
{
    buffer_append(context, bytes, size);
    return 0;
}

static struct dbgfs_error *write_json(struct session *session, struct query query,
                                      struct source_frames frames)
{
    json_auto_t *list = json_array();
    VECTOR_EACH(frame, &frames)
        json_array_append_new(list, json_pack("{s:s?, s:s?, s:o?}", "function", frame->function,
                                              "file", frame->file, "line",
                                              frame->line ? json_integer(frame->line) : NULL));
    struct source_frames aliases = {0};
    if (frames.count > 0)
        TRY(symbolizer_find_aliases(session->symbolizer, query.file_address, &aliases));
    json_t *names = aliases.count > 0 ? json_array() : NULL;
    VECTOR_EACH(alias, &aliases)
        json_array_append_new(names, json_string(alias->function));

    json_t *address = query.is_valid ? json_sprintf("0x%" PRIx64, query.address) : NULL;
    json_auto_t *answer = memory_check(
        json_pack("{s:o?, s:O, s:o*}", "address", address, "frames", list, "aliases", names));
    json_dump_callback(answer, take_json, &session->output.pending, JSON_COMPACT);
    append_text(&session->output.pending, "\n");
    return NULL;
}

/* `text` ends with a newline or a NUL. As in addr2line, words after the first do not count. */
static struct query parse_query(const struct session *session, const char *text)
{
    struct query query = {0};
    const char *end = parse_hex(skip_blanks(skip_byte_order_mark(text)), &query.address);
    if (!end || !strchr(" \t\r\n,:", *end))
        return (struct query){0};
    query.is_valid = true;
    query.file_address = query.address;
    if (session->options->has_load_address)
        query.file_address +=
            symbolizer_base_address(session->symbolizer) - session->options->load_address;
    return query;
}

static struct dbgfs_error *answer(struct session *session, const char *text)
{
    const struct query query = parse_query(session, text);
    struct source_frames frames = {0};
    if (query.is_valid)
        TRY(symbolizer_find(session->symbolizer, query.file_address, &frames));
    if (session->options->json)
        return write_json(session, query, frames);
    write_text(session->options, query, frames, &session->output.pending);
    return NULL;
}

struct dbgfs_error *symbolize_arguments(struct symbolizer *symbolizer,
                                        const struct address_options *options,
                                        const char *const *arguments, size_t count, FILE *output)
{
    struct session session = {symbolizer, options, {.file = output}};
    struct dbgfs_error *error = NULL;
    for (size_t i = 0; i < count && !error; i++)
        if (!(error = answer(&session, arguments[i])))
            error = output_drain(&session.output);
    return output_finish(&session.output, error);
}

static struct dbgfs_error *answer_line(void *context, const struct text_line *line)
{
    return line->is_rest ? NULL : answer(context, line->text);
}

struct dbgfs_error *symbolize_stream(struct symbolizer *symbolizer,
                                     const struct address_options *options,
                                     struct byte_source input, FILE *output)
{
    struct session session = {symbolizer, options, {.file = output}};
    return output_finish(&session.output,
                         stream_lines(input, &session.output, answer_line, &session));
}
