/* A universal Mach-O file, as a container of its slices. */
#include "unpack/unpack.h"

#include "format/macho.h"

struct state {
    struct macho_slices slices;
    char *name;
};

static struct dbgfs_error *start(struct unpacker *unpacker)
{
    if (unpacker->content != CONTENT_UNIVERSAL)
        return dbgfs_error_new(DBGFS_ABSENT, "not a universal file");
    struct state *state = unpacker->state = NEW(struct state);
    return macho_slices_open(unpacker->input, &state->slices);
}

static struct dbgfs_error *next(struct unpacker *unpacker, struct entry *entry, bool *is_skipped)
{
    struct state *state = unpacker->state;
    *is_skipped = false;
    if (unpacker->ordinal >= state->slices.count)
        return NULL;
    const struct macho *slice = &state->slices.items[unpacker->ordinal];
    free(state->name);
    entry->name = state->name = text_format("cpu-%#x", slice->cpu_type);
    entry->contents = slice->file;
    entry->size = slice->file.size;
    entry->data_offset = (int64_t)(slice->file.offset - unpacker->input.offset);
    return NULL;
}

static void finish(void *context)
{
    struct state *state = context;
    macho_slices_close(&state->slices);
    free(state->name);
    free(state);
}

const struct unpack_format universal_format = {start, next, NULL, finish};
