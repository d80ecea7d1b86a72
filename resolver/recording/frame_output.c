#include "recording/frame_output.h"

#include "base/parallel.h"
#include "recording/frame_table.h"
#include "recording/manifest.h"

#include <errno.h>
#include <sys/param.h>
#include <zstd.h>

enum {
    WINDOW = 32 /* How many frames may be ahead of the one that is written next. */
};

struct compressed {
    struct buffer bytes;
    size_t decoded_size; /* 0 while it is not ready. */
};

struct output {
    frame_maker *make;
    void *context;
    size_t count;
    int fd;
    struct buffer zero_frame;

    pthread_mutex_t lock;
    pthread_cond_t advanced;
    size_t next;              /* The first frame that no thread has taken. */
    struct frame_table table; /* Of the frames written. */
    struct compressed window[WINDOW];
    bool writing;
    bool failed;
};

DEFINE_AUTO(ZSTD_CCtx, ZSTD_freeCCtx)

static struct dbgfs_error *write_all(int fd, const struct buffer *bytes)
{
    for (size_t done = 0; done < bytes->count;) {
        const ssize_t put = write(fd, bytes->items + done, bytes->count - done);
        if (put < 0 && errno != EINTR)
            return dbgfs_error_errno("cannot write");
        done += (size_t)MAX(put, 0);
    }
    return NULL;
}

static ZSTD_CCtx *compressor_create(void)
{
    ZSTD_CCtx *compressor = memory_check(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    return compressor;
}

static struct dbgfs_error *compress(ZSTD_CCtx *compressor, const void *bytes, size_t size,
                                    struct buffer *frame)
{
    VECTOR_RESERVE(frame, ZSTD_compressBound(size));
    const size_t result = ZSTD_compress2(compressor, frame->items, frame->capacity, bytes, size);
    if (ZSTD_isError(result))
        return dbgfs_error_new(DBGFS_SYSTEM, "cannot compress: %s", ZSTD_getErrorName(result));
    frame->count = result;
    return NULL;
}

static bool take_frame(struct output *output, size_t *index)
{
    LOCK(&output->lock);
    while (!output->failed && output->next >= output->table.count + WINDOW)
        pthread_cond_wait(&output->advanced, &output->lock);
    if (output->failed || output->next == output->count)
        return false;
    *index = output->next++;
    return true;
}

/* Marks a frame as ready. Unless another thread is at it, writes those whose turn has come. */
static struct dbgfs_error *finish_frame(struct output *output, size_t index, size_t decoded_size)
{
    LOCK(&output->lock);
    output->window[index % WINDOW].decoded_size = decoded_size;
    while (!output->writing) {
        struct compressed *frame = &output->window[output->table.count % WINDOW];
        if (frame->decoded_size == 0)
            break;
        output->writing = true; /* And stays so after a failure. */
        pthread_mutex_unlock(&output->lock);
        struct dbgfs_error *error = write_all(output->fd, &frame->bytes);
        pthread_mutex_lock(&output->lock);
        TRY(error);
        TRY(frame_table_add(&output->table, frame->bytes.count, frame->decoded_size));
        frame->bytes.count = frame->decoded_size = 0;
        output->writing = false;
        pthread_cond_broadcast(&output->advanced);
    }
    return NULL;
}

static struct dbgfs_error *compress_frames(struct output *output)
{
    AUTO(ZSTD_freeCCtx) ZSTD_CCtx *compressor = compressor_create();
    AUTO_BUFFER struct buffer bytes = {0};
    for (size_t index; take_frame(output, &index); bytes.count = 0) {
        struct buffer *frame = &output->window[index % WINDOW].bytes;
        TRY(output->make(output->context, index, &bytes));
        if (bytes.count > 0)
            TRY(compress(compressor, bytes.items, bytes.count, frame));
        else
            buffer_append(frame, output->zero_frame.items, output->zero_frame.count);
        TRY(finish_frame(output, index, bytes.count > 0 ? bytes.count : MEMBER_BLOCK_SIZE));
    }
    return NULL;
}

static struct dbgfs_error *work(void *context, size_t thread)
{
    (void)thread;
    struct output *output = context;
    struct dbgfs_error *error = compress_frames(output);
    LOCK(&output->lock);
    output->failed |= error != NULL;
    pthread_cond_broadcast(&output->advanced);
    return error;
}

static void output_clear(struct output *output)
{
    for (size_t i = 0; i < WINDOW; i++)
        buffer_clear(&output->window[i].bytes);
    buffer_clear(&output->zero_frame);
    free(output->table.items);
}

static struct dbgfs_error *compress_zeros(struct buffer *frame)
{
    AUTO(ZSTD_freeCCtx) ZSTD_CCtx *compressor = compressor_create();
    AUTO_FREE void *zeros = memory_zeroed(MEMBER_BLOCK_SIZE, 1);
    return compress(compressor, zeros, MEMBER_BLOCK_SIZE, frame);
}

struct dbgfs_error *frames_write(size_t count, frame_maker *make, void *context, int fd)
{
    CLEANUP(output_clear)
    struct output output = {
        .make = make,
        .context = context,
        .count = count,
        .fd = fd,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .advanced = PTHREAD_COND_INITIALIZER,
    };
    TRY(compress_zeros(&output.zero_frame));
    TRY(parallel_for(parallel_width(), work, &output));
    AUTO_BUFFER struct buffer table = {0};
    frame_table_format(&output.table, &table);
    return write_all(fd, &table);
}
