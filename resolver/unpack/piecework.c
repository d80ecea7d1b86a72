#include "unpack/piecework.h"

#include "base/parallel.h"
#include "format/xz_index.h"

#include <sys/param.h>

enum {
    /* A decoder's dictionary is at most its block, and mostly a third of that. */
    MAX_OPEN_BLOCKS_SIZE = 192 << 20,
    MIN_WIDTH = 2,
};

struct piece {
    struct segment block;
    enum {
        PIECE_WAITING,
        PIECE_TAKEN,
        PIECE_DONE
    } state;
};

struct piecework {
    struct dbgfs_blob *packed;
    uint64_t start;
    uint64_t end;
    VECTOR(struct piece) pieces;
    int fd;
    _Atomic uint64_t *written;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t next;
    struct dbgfs_error *failure;
};

struct pouring {
    const struct piecework *work;
    uint64_t position;
    uint64_t block_end;
};

static uint64_t end_of(const struct segment *block)
{
    return block->output_offset + block->output_size;
}

struct piecework *piecework_create(struct dbgfs_blob *packed, uint64_t offset, uint64_t size)
{
    AUTO_VECTOR struct segments blocks = {0};
    if (dbgfs_failed(xz_index_read(packed->extent, &blocks)))
        return NULL;
    AUTO(piecework_destroy) struct piecework *work = NEW(struct piecework);
    work->packed = dbgfs_blob_hold(packed);
    work->start = offset;
    work->end = offset + size;
    VECTOR_EACH(block, &blocks)
        if (block->output_offset < work->end && end_of(block) > work->start)
            VECTOR_PUSH(&work->pieces, (struct piece){*block, PIECE_WAITING});
    return work->pieces.count > 1 && work->end <= end_of(&blocks.items[blocks.count - 1])
               ? TAKE(work)
               : NULL;
}

void piecework_destroy(struct piecework *work)
{
    dbgfs_blob_release(work->packed);
    dbgfs_error_free(work->failure);
    free(work->pieces.items);
    free(work);
}

static struct dbgfs_error *take_bytes(void *context, const void *bytes, size_t size)
{
    struct pouring *pouring = context;
    const struct piecework *work = pouring->work;
    const uint64_t given = pouring->position;
    pouring->position += size;
    const uint64_t from = MAX(given, work->start);
    const uint64_t to = MIN(pouring->position, work->end);
    if (from < to) {
        const char *wanted = (const char *)bytes + (from - given);
        *work->written += to - from;
        if (!bytes_are_zero(wanted, to - from))
            TRY(file_write(work->fd, from - work->start, wanted, to - from));
    }
    /* The scan that found the range has gone on to this block's checksum, if that was near. */
    return to == work->end && pouring->position < pouring->block_end
               ? dbgfs_error_new(DBGFS_CANCELLED, "the rest is not wanted")
               : NULL;
}

static struct dbgfs_error *decode(const struct piecework *work, const struct piece *piece)
{
    const struct segment *block = &piece->block;
    struct dbgfs_error *error =
        segment_pour(block, block->output_size, take_bytes,
                     &(struct pouring){work, block->output_offset, end_of(block)});
    dbgfs_error_catch(&error, DBGFS_CANCELLED);
    /* A file that has changed is not damaged. */
    struct dbgfs_error *change = dbgfs_blob_check(work->packed);
    if (change)
        dbgfs_error_free(error);
    return change ?: error;
}

static struct piece *take_piece(struct piecework *work)
{
    LOCK(&work->lock);
    while (work->pieces.items[work->next].state != PIECE_WAITING)
        work->next = (work->next + 1) % work->pieces.count;
    work->pieces.items[work->next].state = PIECE_TAKEN;
    return &work->pieces.items[work->next];
}

static struct dbgfs_error *do_one(void *context, size_t turn)
{
    (void)turn;
    struct piecework *work = context;
    struct piece *piece = take_piece(work);
    struct dbgfs_error *error = decode(work, piece);
    LOCK(&work->lock);
    if (!error)
        piece->state = PIECE_DONE;
    else if (!work->failure)
        work->failure = dbgfs_error_copy(error);
    pthread_cond_broadcast(&work->changed);
    return error;
}

struct dbgfs_error *piecework_run(struct piecework *work, int fd, _Atomic uint64_t *written)
{
    work->fd = fd;
    work->written = written;
    uint64_t largest = 1;
    VECTOR_EACH(piece, &work->pieces)
        largest = MAX(largest, piece->block.output_size);
    const size_t width = MIN(parallel_width(), MAX(MAX_OPEN_BLOCKS_SIZE / largest, MIN_WIDTH));
    return parallel_for_wide(work->pieces.count, width, do_one, work);
}

static int compare_with_piece(const void *position, const void *element)
{
    const struct piece *piece = element;
    const uint64_t at = *(const uint64_t *)position;
    return at < piece->block.output_offset ? -1 : at >= end_of(&piece->block);
}

struct dbgfs_error *piecework_await(struct piecework *work, uint64_t offset, uint64_t size)
{
    LOCK(&work->lock);
    for (uint64_t at = work->start + offset; at < work->start + offset + size;) {
        const struct piece *piece =
            bsearch(&at, work->pieces.items, work->pieces.count, sizeof *piece, compare_with_piece);
        if (piece->state == PIECE_DONE) {
            at = end_of(&piece->block);
            continue;
        }
        if (work->failure)
            return dbgfs_error_copy(work->failure);
        if (piece->state == PIECE_WAITING)
            work->next = (size_t)(piece - work->pieces.items);
        pthread_cond_wait(&work->changed, &work->lock);
    }
    return NULL;
}
