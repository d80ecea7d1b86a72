#include "unpack/lane.h"

#include "base/parallel.h"

enum {
    FIRST_CHUNK_SIZE = 16 << 10, /* Often only a header is wanted. */
    CHUNK_SIZE = 256 << 10,
};

struct lane {
    struct decoder *decoder;
    uint64_t decoded;
    uint64_t expected_end;
    bool ended;
    bool has_thread;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct chunk *first;
    struct chunk **end;
    size_t queued;
    size_t ahead;
    bool stopping;
};

void chunk_free(struct chunk *chunk)
{
    if (chunk)
        dbgfs_error_free(chunk->error);
    free(chunk);
}

struct lane *lane_create(const struct segment *segment)
{
    struct lane *lane = NEW(struct lane);
    lane->decoder = decoder_create(segment);
    lane->end = &lane->first;
    return lane;
}

static struct chunk *decode(struct lane *lane)
{
    const size_t capacity = lane->decoded > 0 ? CHUNK_SIZE : FIRST_CHUNK_SIZE;
    struct chunk *chunk = memory_allocate(sizeof *chunk + capacity);
    chunk->next = NULL;
    chunk->error = decoder_read(lane->decoder, chunk->bytes, capacity, &chunk->size);
    chunk->input_left = decoder_input_left(lane->decoder);
    lane->decoded += chunk->size;
    lane->ended = chunk->is_last = chunk->error || chunk->size < capacity;
    return chunk;
}

/* Returns whether to go on. */
static bool enqueue(struct lane *lane, struct chunk *chunk)
{
    LOCK(&lane->lock);
    *lane->end = chunk;
    lane->end = &chunk->next;
    lane->queued += chunk->size;
    pthread_cond_broadcast(&lane->changed);
    while (!lane->ended && !lane->stopping &&
           lane->queued >= (lane->decoded < lane->expected_end ? lane->ahead : 1))
        pthread_cond_wait(&lane->changed, &lane->lock);
    return !lane->ended && !lane->stopping;
}

static void *run(void *lane)
{
    while (enqueue(lane, decode(lane)))
        continue;
    return NULL;
}

void lane_run_ahead(struct lane *lane, size_t size, uint64_t end)
{
    if (lane->has_thread || lane->ended)
        return;
    lane->ahead = size;
    lane->expected_end = end;
    lane->has_thread = !dbgfs_failed(thread_start(&lane->thread, run, lane));
}

struct chunk *lane_next(struct lane *lane)
{
    if (!lane->has_thread)
        return decode(lane);
    LOCK(&lane->lock);
    while (!lane->first)
        pthread_cond_wait(&lane->changed, &lane->lock);
    struct chunk *chunk = lane->first;
    if (!(lane->first = chunk->next))
        lane->end = &lane->first;
    lane->queued -= chunk->size;
    pthread_cond_broadcast(&lane->changed);
    return chunk;
}

void lane_destroy(struct lane *lane)
{
    if (lane->has_thread) {
        pthread_mutex_lock(&lane->lock);
        lane->stopping = true;
        pthread_cond_broadcast(&lane->changed);
        pthread_mutex_unlock(&lane->lock);
        pthread_join(lane->thread, NULL);
    }
    for (struct chunk *chunk; (chunk = lane->first); chunk_free(chunk))
        lane->first = chunk->next;
    decoder_destroy(lane->decoder);
    free(lane);
}
