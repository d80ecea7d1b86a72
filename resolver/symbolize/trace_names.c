#include "symbolize/trace_names.h"

#include "symbolize/stream.h"

enum {
    MAX_TEXTS_SIZE = 31 << 20, /* The buffer then stays within 32 MiB. */
    MAX_ADDRESSES = 128 << 10,
};

static struct dbgfs_error *describe(struct trace_names *names, enum address_role role,
                                    uint64_t address)
{
    /* A caller is a return address, which may be on the line after the call. */
    struct source_frames frames = {0};
    if (address != 0)
        TRY(symbolizer_find(names->symbolizer, address - names->slide - (role == ROLE_CALLER),
                            &frames));
    const struct source_frame frame = frames.count > 0
                                          ? frames.items[role == ROLE_CALLER ? 0 : frames.count - 1]
                                          : (struct source_frame){0};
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

struct dbgfs_error *trace_names_append(struct trace_names *names, enum address_role role,
                                       uint64_t address, struct buffer *out)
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
    append_bytes(out, names->texts.items + (span >> 32), (uint32_t)span);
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
