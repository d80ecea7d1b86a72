#include "unpack/recording.h"

#include "store/labels.h"
#include "unpack/unpack.h"

struct state {
    struct recording *recording;
    struct texts labels;
};

static void close_recording(void *recording)
{
    recording_close(recording);
}

struct dbgfs_error *recording_of_blob(struct dbgfs_blob *container, struct recording **recording)
{
    LOCK(&container->lock);
    if (!container->contents) {
        TRY(recording_open(container->extent, recording));
        container->contents = *recording;
        container->destroy_contents = close_recording;
    }
    *recording = container->contents;
    return NULL;
}

static struct dbgfs_error *start(struct unpacker *unpacker)
{
    struct sniffed sniffed;
    TRY(sniff_extent(unpacker->container->extent, &sniffed));
    if (sniffed.content != CONTENT_COMPRESSED || sniffed.codec != CODEC_ZSTD)
        return dbgfs_error_new(DBGFS_ABSENT, "not a recording");
    struct recording *recording = NULL;
    TRY(recording_of_blob(unpacker->container, &recording));
    stream_close(TAKE(unpacker->stream));
    unpacker->has_index = unpacker->is_complete = true;
    struct state *state = unpacker->state = NEW(struct state);
    state->recording = recording;
    return NULL;
}

static void label_member(const struct member *member, struct texts *labels)
{
    labels_of_name(member->path, labels);
    if (!(member->roles & ROLE_DWP))
        labels_add_id(labels, LABEL_ID, &member->build_id);
    VECTOR_EACH(unit, &member->dwo_ids)
        labels_add_unit(labels, *unit);
    if (member->has_crc)
        labels_add_crc(labels, member->crc);
    if (member->roles & ROLE_CORE)
        texts_add(labels, LABEL_CORE);
}

static struct dbgfs_error *next(struct unpacker *unpacker, struct entry *entry, bool *is_skipped)
{
    struct state *state = unpacker->state;
    const struct manifest *manifest = recording_manifest(state->recording);
    *is_skipped = unpacker->ordinal < unpacker->first_ordinal;
    if (unpacker->ordinal >= manifest->members.count)
        return NULL;
    const struct member *member = &manifest->members.items[unpacker->ordinal];
    texts_clear(&state->labels);
    label_member(member, &state->labels);
    entry->name = member->name;
    entry->size = member->size;
    entry->data_offset = DBGFS_RECORDED;
    entry->contents = recording_member(state->recording, unpacker->ordinal);
    entry->labels = &state->labels;
    entry->is_plain = member->roles == ROLE_SOURCE;
    return NULL;
}

static void finish(void *context)
{
    struct state *state = context;
    texts_clear(&state->labels);
    free(state);
}

const struct unpack_format recording_format = {start, next, NULL, finish};
