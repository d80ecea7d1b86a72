#include "recording/recording.h"

#include "recording/seekable.h"
#include "recording/tar.h"

#include <sys/param.h>
#include <xxhash.h>

struct member_reader {
    struct reader reader;
    const struct recording *recording;
    size_t index;
};

struct recording {
    struct seekable *seekable;
    struct manifest manifest;
    uint64_t body_offset; /* In the tar file: where the members' offsets count from. */
    struct member_reader *readers;
};

static uint64_t member_start(const struct recording *recording, size_t index)
{
    return recording->body_offset + recording->manifest.members.items[index].offset;
}

static size_t first_member_ending_after(const struct recording *recording, uint64_t offset)
{
    size_t low = 0;
    for (size_t high = recording->manifest.members.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (member_start(recording, middle) + recording->manifest.members.items[middle].size >
            offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* A frame's own checksum says that it is whole; only the manifest says that it belongs here. */
static struct dbgfs_error *check_frame(void *context, uint64_t offset, const uint8_t *bytes,
                                       size_t size)
{
    const struct recording *recording = context;
    const uint64_t end = offset + size;
    for (size_t i = first_member_ending_after(recording, offset);
         i < recording->manifest.members.count && member_start(recording, i) < end; i++) {
        const struct member *member = &recording->manifest.members.items[i];
        const uint64_t start = member_start(recording, i);
        for (uint64_t block = (MAX(offset, start) - start) / MEMBER_BLOCK_SIZE;
             block < member->checksums.count; block++) {
            const uint64_t at = start + block * MEMBER_BLOCK_SIZE;
            const size_t block_size = member_block_size(member, block);
            if (at >= end)
                break;
            if (at < offset || block_size > end - at ||
                XXH3_64bits(bytes + (at - offset), block_size) != member->checksums.items[block])
                return dbgfs_error_new(DBGFS_CORRUPT, "does not match the manifest");
        }
    }
    return NULL;
}

static struct dbgfs_error *read_member(struct reader *reader, uint64_t offset, void *bytes,
                                       size_t size)
{
    const struct member_reader *self = (struct member_reader *)reader;
    const struct recording *recording = self->recording;
    const char *name = recording->manifest.members.items[self->index].name;
    if (size == 0)
        return NULL;
    if (offset + size > recording_member_present(recording, self->index))
        return dbgfs_error_new(DBGFS_CORRUPT,
                               "member %s: the recording is truncated; copy it again", name);
    return dbgfs_error_wrap(extent_read(seekable_contents(recording->seekable),
                                        member_start(recording, self->index) + offset, bytes, size),
                            "member %s", name);
}

/* Looks at the first tar header, so that a recording is known without its seek table. */
static struct dbgfs_error *read_manifest_size(struct extent file, uint64_t *size)
{
    AUTO(decoder_destroy)
    struct decoder *decoder = decoder_create(&(struct segment){.codec = CODEC_ZSTD, .input = file});
    char header[TAR_BLOCK_SIZE] = {0};
    size_t got = 0;
    struct dbgfs_error *error = decoder_read(decoder, header, sizeof header, &got);
    if (error && !dbgfs_error_is_damage(error))
        return error;
    dbgfs_error_free(error);
    if (got < sizeof header || !tar_manifest_size(header, size))
        return dbgfs_error_new(DBGFS_ABSENT, "not a recording, or damaged in its first bytes");
    if (*size > SEEKABLE_MAX_FRAME)
        return dbgfs_error_new(DBGFS_LIMIT, "the manifest is larger than %d MiB",
                               SEEKABLE_MAX_FRAME >> 20);
    return NULL;
}

static struct dbgfs_error *read_manifest(struct recording *recording, uint64_t size)
{
    const struct extent tar = seekable_contents(recording->seekable);
    recording->body_offset = TAR_BLOCK_SIZE + align_up(size, TAR_BLOCK_SIZE);
    if (tar.size < recording->body_offset)
        return dbgfs_error_new(DBGFS_CORRUPT,
                               "the recording is truncated within its manifest, or was "
                               "compressed anew; copy the original again");
    AUTO_BUFFER struct buffer json = {0};
    TRY(dbgfs_error_wrap(extent_load(tar, TAR_BLOCK_SIZE, size, &json), "member %s",
                         RECORDING_MANIFEST_NAME));
    return manifest_parse(&json, &recording->manifest);
}

struct dbgfs_error *recording_open(struct extent file, struct recording **result)
{
    uint64_t manifest_size = 0;
    TRY(read_manifest_size(file, &manifest_size));
    AUTO(recording_close) struct recording *recording = NEW(struct recording);
    struct dbgfs_error *error = seekable_open(file, &recording->seekable);
    TRY(dbgfs_error_catch(&error, DBGFS_ABSENT) ? seekable_salvage(file, &recording->seekable)
                                                : error);
    TRY(read_manifest(recording, manifest_size));
    seekable_set_check(recording->seekable, check_frame, recording);

    const size_t count = recording->manifest.members.count;
    recording->readers = memory_zeroed(count, sizeof *recording->readers);
    for (size_t i = 0; i < count; i++)
        recording->readers[i] = (struct member_reader){{.read = read_member}, recording, i};
    *result = TAKE(recording);
    return NULL;
}

void recording_close(struct recording *recording)
{
    if (recording->seekable)
        seekable_close(recording->seekable);
    manifest_clear(&recording->manifest);
    free(recording->readers);
    free(recording);
}

const struct manifest *recording_manifest(const struct recording *recording)
{
    return &recording->manifest;
}

struct extent recording_member(struct recording *recording, size_t index)
{
    return (struct extent){.fd = -1,
                           .size = recording->manifest.members.items[index].size,
                           .reader = &recording->readers[index].reader};
}

uint64_t recording_member_present(const struct recording *recording, size_t index)
{
    const uint64_t start = member_start(recording, index);
    const uint64_t end = seekable_contents(recording->seekable).size;
    return MIN(MAX(start, end) - start, recording->manifest.members.items[index].size);
}
