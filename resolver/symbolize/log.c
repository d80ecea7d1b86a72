#include "symbolize/log.h"

#include "base/number_map.h"

#include <ctype.h>
#include <xxhash.h>

struct module {
    struct dbgfs_id id;
    struct symbolizer *symbolizer; /* NULL if it has failed. */
};

/* Where a frame of the log is. */
struct place {
    uint64_t offset;
    const char *path; /* In the line. */
    size_t path_size;
};

struct filter {
    const struct log_options *options;
    struct output output;
    VECTOR(struct module) modules;
    struct number_map places; /* By the hash of an ID, the place in `modules` plus one. */
};

/* What follows the first `word` between `start` and `end`, or NULL. */
static const char *find_after(const char *start, const char *end, const char *word)
{
    const char *found = memmem(start, (size_t)(end - start), word, strlen(word));
    return found ? found + strlen(word) : NULL;
}

/* Android writes "#00 pc 000000000004f8a4  /system/lib64/libc.so (abort+164)". */
static bool parse_tombstone_place(const char *start, const char *end, struct place *place)
{
    for (const char *at = start; (at = find_after(at, end, "#"));) {
        const char *word = skip_blanks(at + strspn(at, "0123456789"));
        if (!isdigit((unsigned char)*at) || strncmp(word, "pc", 2) != 0)
            continue;
        const char *after = parse_hex(skip_blanks(word + 2), &place->offset);
        if (after) {
            place->path = skip_blanks(after);
            place->path_size = strcspn(place->path, " \t\n");
            return true;
        }
    }
    return false;
}

/* Sanitizers write "#0 0x55d0c4 in main (/bin/app+0x1234)". A module's name may hold anything. */
static bool parse_sanitizer_place(const char *start, const char *end, struct place *place)
{
    const char *plus = memrchr(start, '+', (size_t)(end - start));
    const char *after =
        plus && strncasecmp(plus, "+0x", 3) == 0 ? parse_hex(plus + 1, &place->offset) : NULL;
    if (!after || *after != ')')
        return false;
    const char *past_slash = find_after(start, plus, "(/");
    place->path = past_slash ? past_slash - 1 : plus;
    place->path_size = (size_t)(plus - place->path);
    return true;
}

static struct dbgfs_error *open_module(const struct log_options *options, const struct place *frame,
                                       struct module *module)
{
    AUTO_FREE char *path = memory_check(strndup(frame->path, frame->path_size));
    struct log_module sought = {.id = &module->id, .path = *path ? path : NULL};
    TRY(options->find_gsym(options->context, &sought));
    return symbolizer_open(sought.gsym, sought.origin, options->style, &module->symbolizer);
}

static struct dbgfs_error *find_frames(struct filter *filter, const struct dbgfs_id *id,
                                       const struct place *frame, struct source_frames *frames)
{
    struct dbgfs_error *error = NULL;
    const uint64_t hash = XXH3_64bits(id->bytes, id->size);
    uint64_t place = number_map_get(&filter->places, hash);
    if (!place || !dbgfs_id_equal(&filter->modules.items[place - 1].id, id)) {
        VECTOR_PUSH(&filter->modules, (struct module){.id = *id});
        place = filter->modules.count;
        number_map_set(&filter->places, hash, place);
        TRY(output_flush(&filter->output)); /* Finding it may take a download. */
        error = open_module(filter->options, frame, &filter->modules.items[place - 1]);
    }
    struct module *module = &filter->modules.items[place - 1];
    if (module->symbolizer && (error = symbolizer_find(module->symbolizer, frame->offset, frames)))
        symbolizer_close(TAKE(module->symbolizer));
    if (!error || error->code == DBGFS_CANCELLED)
        return error;
    warning_give(filter->options->warnings, error);
    return NULL;
}

static void write_frames(const struct text_line *line, struct source_frames frames,
                         struct buffer *out)
{
    const bool has_cr = line->text[line->size - 1] == '\r';
    for (size_t i = 0; i < frames.count; i++) {
        const struct source_frame *frame = &frames.items[i];
        append_bytes(out, line->text, strspn(line->text, " \t"));
        append_text(out, i == 0 ? "    in " : "    inlined by ");
        append_text(out, frame->function ? frame->function : "??");
        if (frame->file) {
            append_text(out, " ");
            append_text(out, frame->file);
        }
        if (frame->file && frame->line) {
            append_text(out, ":");
            append_digits(out, frame->line, 10, 1);
        }
        append_text(out, has_cr ? "\r\n" : "\n");
    }
}

static struct dbgfs_error *filter_line(void *context, const struct text_line *line)
{
    struct filter *filter = context;
    struct buffer *out = &filter->output.pending;
    append_bytes(out, line->text, line->size + (line->ending == LINE_WHOLE));
    const char *hex = find_after(line->text, line->text + line->size, "(BuildId: ");
    if (!hex || line->is_rest || line->ending == LINE_TOO_LONG)
        return NULL;
    const size_t length = strcspn(hex, ")\n");
    const struct dbgfs_id id = dbgfs_id_parse(hex, length);
    struct place place = {0};
    /* Both kinds of report have already moved return addresses back into the call. */
    if (id.size == 0 || hex[length] != ')' ||
        (!parse_tombstone_place(line->text, hex, &place) &&
         !parse_sanitizer_place(line->text, hex, &place)))
        return NULL;

    struct source_frames frames = {0};
    TRY(find_frames(filter, &id, &place, &frames));
    if (frames.count > 0 && line->ending == LINE_UNFINISHED)
        append_text(out, "\n");
    write_frames(line, frames, out);
    return NULL;
}

struct dbgfs_error *symbolize_log(const struct log_options *options, struct byte_source input,
                                  FILE *output)
{
    struct filter filter = {.options = options, .output = {.file = output}};
    struct dbgfs_error *error = stream_lines(input, &filter.output, filter_line, &filter);
    VECTOR_EACH(module, &filter.modules)
        symbolizer_close_at(&module->symbolizer);
    free(filter.modules.items);
    number_map_clear(&filter.places);
    return output_finish(&filter.output, error);
}
