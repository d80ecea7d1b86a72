#include "unpack/stream.h"

#include "base/parallel.h"
#include "format/xz_index.h"
#include "unpack/lane.h"

#include <sys/param.h>

enum {
    MAX_LANES = 5,
    SOLO_SIZE = 64 << 10, /* Less than this is not worth a thread. */
    STREAM_AHEAD = 4 << 20,
    BLOCK_AHEAD = 25 << 20, /* A whole block as xz writes it by default. */
    /* How far a checksum may be, in compressed bytes, for a fraction of a second's decoding. */
    NEAR_SLOW = 8 << 20,
    NEAR_FAST = 64 << 20,
    NEAR_BLOCK = 32 << 20, /* In decoded bytes, so that it covers any block of a Debian package. */
    MAX_CONFIRMED = 1 << 30, /* In decoded bytes, which a bomb has no end of. */
};

struct stream {
    struct segments segments;
    struct lane **lanes; /* NULL where a segment is not being decoded. */
    size_t current;
    struct chunk *chunk; /* Of the current segment; NULL until that is touched. */
    size_t used;
    uint64_t position;
    uint64_t checked;
    uint64_t expected_end;
};

struct stream *stream_open(struct extent file, enum codec codec)
{
    struct stream *stream = NEW(struct stream);
    if (codec != CODEC_XZ || dbgfs_failed(xz_index_read(file, &stream->segments)) ||
        stream->segments.count == 0)
        VECTOR_PUSH(&stream->segments, (struct segment){.codec = codec, .input = file});
    stream->lanes = memory_zeroed(stream->segments.count, sizeof *stream->lanes);
    stream->expected_end = UINT64_MAX;
    return stream;
}

static uint64_t start_of(const struct stream *stream, size_t index)
{
    return stream->segments.items[index].output_offset;
}

static void leave_segment(struct stream *stream)
{
    chunk_free(TAKE(stream->chunk));
    if (stream->lanes[stream->current])
        lane_destroy(TAKE(stream->lanes[stream->current]));
    stream->current++;
}

void stream_close(struct stream *stream)
{
    while (stream->current < stream->segments.count)
        leave_segment(stream);
    free(stream->segments.items);
    free(stream->lanes);
    free(stream);
}

static struct lane *lane_of(struct stream *stream, size_t index)
{
    if (!stream->lanes[index])
        stream->lanes[index] = lane_create(&stream->segments.items[index]);
    return stream->lanes[index];
}

size_t stream_width(const struct stream *stream)
{
    return MIN(stream->segments.count, MIN(parallel_width(), MAX_LANES));
}

static void run_ahead(struct stream *stream)
{
    const size_t count = stream->segments.count;
    if (stream->position < SOLO_SIZE)
        return;
    /* With an end in sight, one more lane keeps every core busy until then. */
    const size_t lanes = MIN(parallel_width() + (stream->expected_end != UINT64_MAX), MAX_LANES);
    for (size_t i = stream->current; i < MIN(stream->current + lanes, count); i++)
        if (start_of(stream, i) < stream->expected_end)
            lane_run_ahead(lane_of(stream, i), count == 1 ? STREAM_AHEAD : BLOCK_AHEAD,
                           stream->expected_end - start_of(stream, i));
}

/* Makes sure of unused bytes, unless the current segment has no more. */
static struct dbgfs_error *fill(struct stream *stream)
{
    while (!stream->chunk || (stream->used == stream->chunk->size && !stream->chunk->is_last)) {
        chunk_free(stream->chunk);
        run_ahead(stream);
        stream->chunk = lane_next(lane_of(stream, stream->current));
        stream->used = 0;
    }
    if (stream->used < stream->chunk->size)
        return NULL;
    const struct dbgfs_error *error = stream->chunk->error;
    if (error)
        return dbgfs_error_copy(error);
    stream->checked = stream->position;
    return NULL;
}

struct dbgfs_error *stream_peek(struct stream *stream, const uint8_t **bytes, size_t *size)
{
    for (*size = 0; stream->current < stream->segments.count; leave_segment(stream)) {
        TRY(fill(stream));
        *bytes = stream->chunk->bytes + stream->used;
        *size = stream->chunk->size - stream->used;
        if (*size > 0)
            break;
    }
    return NULL;
}

void stream_consume(struct stream *stream, size_t size)
{
    stream->used += size;
    stream->position += size;
}

static size_t segment_at(const struct stream *stream, uint64_t offset)
{
    size_t low = 0;
    for (size_t high = stream->segments.count; high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        *(start_of(stream, middle) <= offset ? &low : &high) = middle;
    }
    return low;
}

struct dbgfs_error *stream_skip_to(struct stream *stream, uint64_t offset)
{
    const size_t target = segment_at(stream, offset);
    if (target > stream->current) {
        TRY(stream_confirm(stream, true));
        while (stream->current < target)
            leave_segment(stream);
        stream->position = stream->checked = start_of(stream, target);
    }
    for (size_t size = 1; size > 0 && stream->position < offset;) {
        const uint8_t *bytes = NULL;
        TRY(stream_peek(stream, &bytes, &size));
        stream_consume(stream, MIN(size, offset - stream->position));
    }
    return NULL;
}

void stream_expect_end(struct stream *stream, uint64_t offset)
{
    stream->expected_end = offset;
}

uint64_t stream_position(const struct stream *stream)
{
    return stream->position;
}

uint64_t stream_restart_point(const struct stream *stream, uint64_t offset)
{
    return start_of(stream, segment_at(stream, offset));
}

bool stream_abandon_block(struct stream *stream)
{
    if (stream->current + 1 >= stream->segments.count)
        return false;
    leave_segment(stream);
    stream->position = stream->checked = start_of(stream, stream->current);
    return true;
}

uint64_t stream_checked(const struct stream *stream)
{
    return stream->checked;
}

bool stream_is_fast(const struct stream *stream)
{
    const enum codec codec = stream->segments.items[0].codec;
    return codec == CODEC_GZIP || codec == CODEC_ZSTD || codec == CODEC_LZ4;
}

static bool is_near_checksum(const struct stream *stream, uint64_t input_size)
{
    const struct segment *segment = &stream->segments.items[stream->current];
    return stream->chunk->input_left <= input_size ||
           (segment->codec == CODEC_XZ_BLOCK &&
            segment->output_offset + segment->output_size - stream->position <= NEAR_BLOCK);
}

bool stream_confirms_past(const struct stream *stream, uint64_t offset)
{
    return stream->chunk && is_near_checksum(stream, NEAR_SLOW) &&
           (stream->current + 1 >= stream->segments.count ||
            offset < start_of(stream, stream->current + 1));
}

struct dbgfs_error *stream_confirm(struct stream *stream, bool always)
{
    /* Peeking alone takes nothing that a checksum must cover. */
    if (!stream->chunk || stream->position == start_of(stream, stream->current))
        return NULL;
    if (!always && !is_near_checksum(stream, stream_is_fast(stream) ? NEAR_FAST : NEAR_SLOW))
        return NULL;
    const uint64_t give_up = stream->position + MAX_CONFIRMED;
    do {
        stream_consume(stream, stream->chunk->size - stream->used);
        TRY(fill(stream));
    } while (stream->used < stream->chunk->size && stream->position < give_up);
    return NULL;
}
