/* An archive, package, compressed file or recording: its metadata, and its members in depth. */
#include "fuzz.h"

#include "index/survey.h"
#include "unpack/unpack.h"

enum {
    MAX_DEPTH = 2,
    MAX_ENTRIES = 32,
    MAX_MEMBER_SIZE = 256 << 10,
};

static void read_container(struct extent file, size_t depth);

static void read_member(struct unpacker *unpacker, const struct entry *entry, size_t depth)
{
    if (entry->data_offset == DBGFS_PACKED) {
        dbgfs_error_free(unpacker_pour(unpacker, bounded_sink, &(size_t){MAX_MEMBER_SIZE}));
    } else if (worked(extent_pour(entry->contents, bounded_sink, &(size_t){MAX_MEMBER_SIZE}))) {
        read_container(entry->contents, depth + 1);
    }
}

/* Reads from `*place`, and moves it to where a later reading could start. */
static void read_members(struct dbgfs_blob *blob, struct dbgfs_bookmark *place, size_t depth)
{
    AUTO_UNPACKER struct unpacker unpacker = {0};
    if (!worked(unpacker_open(blob, &unpacker)))
        return;
    unpacker_distance(&unpacker, *place);
    unpacker_seek(&unpacker, *place);
    for (size_t i = 0; i < MAX_ENTRIES; i++) {
        struct entry entry;
        if (!worked(unpacker_next(&unpacker, &entry))) {
            unpacker_find_intact(&unpacker, place);
            return;
        }
        if (!entry.name)
            break;
        *place = entry.place;
        if (!entry.link)
            read_member(&unpacker, &entry, depth);
    }
    if (unpacker.stream)
        dbgfs_error_free(stream_confirm(unpacker.stream, false));
}

static void read_container(struct extent file, size_t depth)
{
    struct sniffed sniffed;
    if (depth == MAX_DEPTH || !worked(sniff_extent(file, &sniffed)) ||
        !content_is_container(sniffed.content))
        return;
    AUTO_BLOB struct dbgfs_blob *blob = dbgfs_blob_within(NULL, file, (struct digest){0});
    struct change added = {.kind = CHANGE_ADD};
    dbgfs_error_free(survey(blob, &added));
    texts_clear(&added.texts);
    struct dbgfs_bookmark place = {0};
    read_members(blob, &place, depth);
    if (place.offset > 0 && depth == 0)
        read_members(blob, &place, depth);
}

void fuzz(const struct parts *input)
{
    read_container(input->files[0], 0);
}
