/*
 * Ordinary zip files. libarchive reads every member's own header to list them, which is a request
 * each for a remote file, and it is slow to give the start of a member. It still gets the zips that
 * have no sound directory, or use other methods.
 */
#include "unpack/unpack.h"

#include "format/zip.h"

#include <isa-l/crc.h>
#include <sys/param.h>

struct state {
    struct zip_entries entries;
    struct buffer link;

    /* Of the current member. */
    const struct zip_entry *entry;
    bool is_located;
    struct extent packed;
    struct decoder *decoder;
    uint64_t position;
    uint32_t crc;
};

static bool is_ordinary(const struct zip_entries *entries)
{
    VECTOR_EACH(entry, entries)
        if (entry->is_encrypted || (entry->method != ZIP_STORED && entry->method != ZIP_DEFLATED))
            return false;
    return true;
}

static struct dbgfs_error *start(struct unpacker *unpacker)
{
    if (unpacker->content != CONTENT_ZIP)
        return dbgfs_error_new(DBGFS_ABSENT, "not a zip");
    CLEANUP(zip_entries_clear) struct zip_entries entries = {0};
    struct dbgfs_error *error = zip_read_directory(unpacker->input, &entries);
    if (dbgfs_error_catch(&error, DBGFS_CORRUPT) || (!error && !is_ordinary(&entries)))
        return dbgfs_error_new(DBGFS_ABSENT, "not an ordinary zip");
    TRY(error);
    struct state *state = unpacker->state = NEW(struct state);
    state->entries = TAKE(entries);
    unpacker->has_index = true;
    return NULL;
}

static struct dbgfs_error *read_data(struct unpacker *unpacker, void *bytes, size_t capacity,
                                     size_t *size)
{
    struct state *state = unpacker->state;
    const struct zip_entry *entry = state->entry;
    *size = 0;
    if (!state->is_located)
        TRY(zip_locate(unpacker->input, entry, &state->packed));
    state->is_located = true;
    if (entry->method == ZIP_DEFLATED && !state->decoder)
        state->decoder =
            decoder_create(&(struct segment){.codec = CODEC_DEFLATE, .input = state->packed});
    size_t got = state->decoder ? 0 : MIN(capacity, state->packed.size - state->position);
    struct dbgfs_error *error = state->decoder
                                    ? decoder_read(state->decoder, bytes, capacity, &got)
                                    : extent_read(state->packed, state->position, bytes, got);
    if (error && error->code == DBGFS_TRUNCATED)
        error->code = DBGFS_CORRUPT; /* The directory shows that nothing is cut off. */
    TRY(error);
    state->position += got;
    state->crc = crc32_gzip_refl(state->crc, bytes, got);
    if (state->position > entry->size ||
        (got < capacity && (state->position != entry->size || state->crc != entry->crc)))
        return dbgfs_error_new(DBGFS_CHECKSUM, "wrong CRC or size");
    *size = got;
    return NULL;
}

static void leave_member(struct state *state)
{
    if (state->decoder)
        decoder_destroy(TAKE(state->decoder));
    state->is_located = false;
    state->position = state->crc = 0;
}

/* A link's target is its contents. One that cannot be read is left out. */
static bool read_link(struct unpacker *unpacker, struct entry *entry)
{
    struct buffer *link = &((struct state *)unpacker->state)->link;
    link->count = 0;
    VECTOR_RESERVE(link, MAX_NAME_SIZE + 1);
    if (entry->size >= MAX_NAME_SIZE ||
        dbgfs_failed(unpacker_read(unpacker, link->items, MAX_NAME_SIZE, &link->count)))
        return false;
    link->items[link->count] = '\0';
    entry->link = (const char *)link->items;
    return true;
}

static struct dbgfs_error *next(struct unpacker *unpacker, struct entry *entry, bool *is_skipped)
{
    struct state *state = unpacker->state;
    leave_member(state);
    if (unpacker->ordinal >= state->entries.count)
        return NULL;
    const struct zip_entry *member = state->entry = &state->entries.items[unpacker->ordinal];
    entry->name = *member->name ? member->name : "?";
    entry->size = MIN(member->size, INT64_MAX);
    if (S_ISLNK(member->mode))
        *is_skipped = unpacker->ordinal < unpacker->first_ordinal || !read_link(unpacker, entry);
    else
        *is_skipped = text_ends_with(member->name, "/") || S_ISDIR(member->mode);
    return NULL;
}

static void finish(void *context)
{
    struct state *state = context;
    leave_member(state);
    zip_entries_clear(&state->entries);
    buffer_clear(&state->link);
    free(state);
}

const struct unpack_format zip_format = {start, next, read_data, finish};
