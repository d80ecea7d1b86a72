/*
 * The manifest comes first and holds the checksums, so the members are read twice: once to take
 * the checksums, and once to compress them.
 */
#include "recording/recording.h"

#include "base/parallel.h"
#include "recording/frame_output.h"
#include "recording/seekable.h"
#include "recording/tar.h"

#include <errno.h>
#include <sys/param.h>
#include <xxhash.h>

enum {
    /* Shares of the progress, by the time that each pass takes. */
    CHECKSUM_WEIGHT = 1,
    COMPRESS_WEIGHT = 7,
};

/* A block of a member; the first with the tar header, the last with the padding. */
struct piece {
    size_t member;
    uint64_t block;
    uint64_t size; /* In the tar file. */
    bool is_zero;
};

/* Whole pieces, so that each checksum can be checked within one frame. */
struct body_frame {
    size_t first_piece;
    size_t piece_count;
    uint64_t size;
};

struct writer {
    struct manifest *manifest;
    const struct extent *contents;
    VECTOR(struct piece) pieces;
    VECTOR(struct body_frame) frames;
    uint64_t size;         /* Of those frames. */
    struct buffer head;    /* The frame before them: the manifest. */
    struct buffer trailer; /* The frame after them. */
    uint64_t zero_checksum;

    const struct progress *progress;
    pthread_mutex_t progress_lock;
    uint64_t done;
};

static struct dbgfs_error *append_header(struct buffer *bytes, const struct member *member)
{
    return tar_append_header(bytes, member->name, member->size, member->roles & ROLE_EXECUTABLE);
}

static void add_piece(struct writer *writer, struct piece piece)
{
    if (writer->frames.count == 0 ||
        writer->frames.items[writer->frames.count - 1].size + piece.size > MEMBER_BLOCK_SIZE)
        VECTOR_PUSH(&writer->frames, (struct body_frame){.first_piece = writer->pieces.count});
    struct body_frame *frame = &writer->frames.items[writer->frames.count - 1];
    frame->piece_count++;
    frame->size += piece.size;
    writer->size += piece.size;
    VECTOR_PUSH(&writer->pieces, piece);
}

static struct dbgfs_error *lay_out(struct writer *writer, size_t index)
{
    struct member *member = &writer->manifest->members.items[index];
    member->size = writer->contents[index].size;
    if (member->size > MAX_FILE_SIZE)
        return dbgfs_error_new(DBGFS_LIMIT, "%s: larger than 64 GiB", member->path);
    AUTO_BUFFER struct buffer header = {0};
    TRY(append_header(&header, member));
    member->offset = writer->size + header.count;

    const uint64_t blocks = member_block_count(member);
    member->checksums.count = 0;
    VECTOR_RESERVE(&member->checksums, blocks);
    member->checksums.count = blocks;
    for (uint64_t block = 0; block < MAX(blocks, 1); block++) {
        const uint64_t size = (block == 0 ? header.count : 0) +
                              align_up(member_block_size(member, block), TAR_BLOCK_SIZE);
        add_piece(writer, (struct piece){.member = index, .block = block, .size = size});
    }
    return NULL;
}

static struct dbgfs_error *advance(struct writer *writer, uint64_t work)
{
    if (!writer->progress)
        return NULL;
    LOCK(&writer->progress_lock);
    writer->done += work;
    return writer->progress->report(writer->progress->context,
                                    writer->done / (CHECKSUM_WEIGHT + COMPRESS_WEIGHT),
                                    writer->size);
}

static bool is_hole(struct extent extent, uint64_t offset, size_t size)
{
    if (extent.reader)
        return false;
    const off_t start = (off_t)(extent.offset + offset);
    off_t data = lseek(extent.fd, start, SEEK_DATA);
    if (data < 0 && errno == ENXIO)
        data = lseek(extent.fd, 0, SEEK_END);
    return data >= start + (off_t)size;
}

static struct dbgfs_error *load_block(const struct writer *writer, const struct piece *piece,
                                      struct buffer *bytes)
{
    const struct member *member = &writer->manifest->members.items[piece->member];
    return dbgfs_error_wrap(extent_load(writer->contents[piece->member],
                                        piece->block * MEMBER_BLOCK_SIZE,
                                        member_block_size(member, piece->block), bytes),
                            "%s", member->path);
}

static struct dbgfs_error *take_checksum(void *context, size_t index)
{
    struct writer *writer = context;
    struct piece *piece = &writer->pieces.items[index];
    struct member *member = &writer->manifest->members.items[piece->member];
    const size_t size = member_block_size(member, piece->block);
    if (size == MEMBER_BLOCK_SIZE &&
        is_hole(writer->contents[piece->member], piece->block * MEMBER_BLOCK_SIZE, size)) {
        piece->is_zero = true;
        member->checksums.items[piece->block] = writer->zero_checksum;
    } else if (size > 0) {
        AUTO_BUFFER struct buffer bytes = {0};
        TRY(load_block(writer, piece, &bytes));
        piece->is_zero = size == MEMBER_BLOCK_SIZE && bytes_are_zero(bytes.items, size);
        member->checksums.items[piece->block] =
            piece->is_zero ? writer->zero_checksum : XXH3_64bits(bytes.items, size);
    }
    return advance(writer, piece->size * CHECKSUM_WEIGHT);
}

static struct dbgfs_error *append_piece(const struct writer *writer, const struct piece *piece,
                                        struct buffer *bytes)
{
    const struct member *member = &writer->manifest->members.items[piece->member];
    if (piece->block == 0)
        TRY(append_header(bytes, member));
    else if (piece->is_zero)
        return NULL; /* It fills a frame, which stays empty. */
    const size_t start = bytes->count;
    TRY(load_block(writer, piece, bytes));
    const size_t size = bytes->count - start;
    if (size > 0 &&
        XXH3_64bits(bytes->items + start, size) != member->checksums.items[piece->block])
        return dbgfs_error_new(DBGFS_STALE, "%s: changed while it was being packed", member->path);
    tar_append_padding(bytes, size);
    return NULL;
}

static struct dbgfs_error *make_frame(void *context, size_t index, struct buffer *bytes)
{
    struct writer *writer = context;
    if (index == 0 || index > writer->frames.count) {
        buffer_clear(bytes);
        *bytes = index == 0 ? TAKE(writer->head) : TAKE(writer->trailer);
        return NULL;
    }
    const struct body_frame *frame = &writer->frames.items[index - 1];
    for (size_t i = 0; i < frame->piece_count; i++)
        TRY(append_piece(writer, &writer->pieces.items[frame->first_piece + i], bytes));
    return advance(writer, frame->size * COMPRESS_WEIGHT);
}

static struct dbgfs_error *make_head(struct writer *writer)
{
    AUTO_BUFFER struct buffer json = {0};
    manifest_format(writer->manifest, &json);
    /* Nothing is written that a reader would refuse. */
    AUTO_MANIFEST struct manifest parsed = {0};
    TRY(manifest_parse(&json, &parsed));
    TRY(tar_append_header(&writer->head, RECORDING_MANIFEST_NAME, json.count, false));
    buffer_append(&writer->head, json.items, json.count);
    tar_append_padding(&writer->head, json.count);
    if (writer->head.count > SEEKABLE_MAX_FRAME)
        return dbgfs_error_new(DBGFS_LIMIT, "the manifest would be larger than %d MiB",
                               SEEKABLE_MAX_FRAME >> 20);
    return NULL;
}

static void writer_clear(struct writer *writer)
{
    free(writer->pieces.items);
    free(writer->frames.items);
    buffer_clear(&writer->head);
    buffer_clear(&writer->trailer);
}

static uint64_t checksum_of_zeros(void)
{
    AUTO_FREE void *zeros = memory_zeroed(MEMBER_BLOCK_SIZE, 1);
    return XXH3_64bits(zeros, MEMBER_BLOCK_SIZE);
}

struct dbgfs_error *recording_write(struct manifest *manifest, const struct extent *contents,
                                    int fd, const struct progress *progress)
{
    CLEANUP(writer_clear)
    struct writer writer = {
        .manifest = manifest,
        .contents = contents,
        .zero_checksum = checksum_of_zeros(),
        .progress = progress,
        .progress_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    TRY(tar_name_members(manifest, &writer.trailer));
    for (size_t i = 0; i < manifest->members.count; i++)
        TRY(lay_out(&writer, i));
    TRY(parallel_for(writer.pieces.count, take_checksum, &writer));
    TRY(make_head(&writer));
    return frames_write(writer.frames.count + 2, make_frame, &writer, fd);
}
