#include "symbolize/trace_names.h"

#include "symbolize/stream.h"

#include <inttypes.h>

enum {
    MAX_TEXTS_SIZE = 31 << 20, /* The buffer then stays within 32 MiB. */
    MAX_ADDRESSES = 128 << 10,
};

/* Pointers to Thumb code have the low bit set, and so has the slide if main is such code. */
static struct dbgfs_error *find_function(const struct trace_names *names, uint64_t address,
                                         struct source_frame *frame)
{
    struct source_frames frames = {0};
    TRY(symbolizer_find(names->symbolizer, address - (names->slide & ~UINT64_C(1)), &frames));
    if (frames.count > 0)
        *frame = frames.items[frames.count - 1];
    if (!frame->function || frames.offset <= 1)
        return NULL;
    return dbgfs_error_new(DBGFS_CORRUPT,
                           "0x%" PRIx64 " is inside %s, not at its start; " ANOTHER_BUILD, address,
                           frame->function);
}

/* A caller is a return address, which may be on the line after the call. */
static struct dbgfs_error *find_caller(const struct trace_names *names, uint64_t address,
                                       struct source_frame *frame)
{
    struct source_frames frames = {0};
    TRY(symbolizer_find(names->symbolizer, address - names->slide - 1, &frames));
    if (frames.count > 0)
        *frame = frames.items[0];
    return NULL;
}

static struct dbgfs_error *describe(struct trace_names *names, enum address_role role,
                                    uint64_t address)
{
    struct source_frame frame = {0};
    if (address != 0)
        TRY((role == ROLE_CALLER ? find_caller : find_function)(names, address, &frame));
    struct buffer *text = &names->texts;
    append_text(text, frame.function ? frame.function : "0x");
    if (!frame.function)
        append_digits(text, address, 16, 1);
    if (role == ROLE_CALLER && frame.file && frame.line) {
        append_text(text, " (");
        append_text(text, frame.file);
        append_text(text, ":");
        append_digits(text, frame.line, 10, 1);
        append_text(text, ")");
    }
    return NULL;
}

struct dbgfs_error *trace_names_find(struct trace_names *names, enum address_role role,
                                     uint64_t address, struct trace_name *name)
{
    uint64_t span = number_map_get(&names->spans[role], address);
    if (!span) {
        if (names->texts.count > MAX_TEXTS_SIZE || names->spans[role].count == MAX_ADDRESSES)
            trace_names_forget(names);
        const uint64_t start = names->texts.count;
        TRY(describe(names, role, address));
        span = start << 32 | (names->texts.count - start);
        number_map_set(&names->spans[role], address, span);
    }
    *name = (struct trace_name){names->texts.items + (span >> 32), (uint32_t)span};
    return NULL;
}

struct dbgfs_error *trace_names_append(struct trace_names *names, enum address_role role,
                                       uint64_t address, struct buffer *out)
{
    struct trace_name name = {0};
    TRY(trace_names_find(names, role, address, &name));
    append_bytes(out, name.bytes, name.size);
    return NULL;
}

void trace_names_set_slide(struct trace_names *names, uint64_t slide)
{
    if (slide != names->slide)
        trace_names_forget(names);
    names->slide = slide;
}

void trace_names_forget(struct trace_names *names)
{
    buffer_clear(&names->texts);
    for (size_t i = 0; i < ROLE_COUNT; i++)
        number_map_clear(&names->spans[i]);
}
