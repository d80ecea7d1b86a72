#include "recording/seekable.h"

#include "recording/frame_table.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>
#include <zstd.h>

enum {
    CACHE_BYTES = 32 << 20,
    CACHE_FRAMES = 64,
};

struct cached_frame {
    const struct frame *frame;
    size_t users; /* Guarded by the cache's lock. */

    pthread_mutex_t lock; /* Held while decoding, so that readers of one frame share the work. */
    uint8_t *bytes;
};

struct seekable {
    struct reader reader;
    struct extent file;
    struct frame_table table;
    frame_check *check;
    void *check_context;

    pthread_mutex_t lock;
    VECTOR(struct cached_frame *) cache; /* The least recently used first. */
    size_t cached_bytes;
};

static struct cached_frame *cache_remove(struct seekable *seekable, size_t index)
{
    struct cached_frame **items = seekable->cache.items;
    struct cached_frame *cached = items[index];
    memmove(items + index, items + index + 1, (--seekable->cache.count - index) * sizeof *items);
    seekable->cached_bytes -= cached->frame->size;
    return cached;
}

/* Drops idle frames, oldest first, until the cache is within these bounds. */
static void cache_trim(struct seekable *seekable, size_t max_bytes, size_t max_frames)
{
    for (size_t i = 0; i < seekable->cache.count;) {
        if (seekable->cached_bytes <= max_bytes && seekable->cache.count <= max_frames)
            return;
        if (seekable->cache.items[i]->users > 0) {
            i++;
            continue;
        }
        struct cached_frame *cached = cache_remove(seekable, i);
        free(cached->bytes);
        free(cached);
    }
}

static struct cached_frame *cache_acquire(struct seekable *seekable, const struct frame *frame)
{
    LOCK(&seekable->lock);
    struct cached_frame *cached = NULL;
    for (size_t i = seekable->cache.count; !cached && i-- > 0;)
        if (seekable->cache.items[i]->frame == frame)
            cached = cache_remove(seekable, i);
    if (!cached) {
        cached = NEW(struct cached_frame);
        *cached = (struct cached_frame){.frame = frame, .lock = PTHREAD_MUTEX_INITIALIZER};
    }
    cached->users++;
    VECTOR_PUSH(&seekable->cache, cached);
    seekable->cached_bytes += frame->size;
    cache_trim(seekable, CACHE_BYTES, CACHE_FRAMES);
    return cached;
}

static void cache_release(struct seekable *seekable, struct cached_frame *cached)
{
    LOCK(&seekable->lock);
    cached->users--;
}

static struct dbgfs_error *decode(const struct seekable *seekable, const struct frame *frame,
                                  uint8_t **decoded)
{
    AUTO_BUFFER struct buffer stored = {0};
    TRY(extent_load(seekable->file, frame->stored_offset, frame->stored_size, &stored));
    AUTO_FREE uint8_t *bytes = memory_allocate(frame->size);
    const size_t size = ZSTD_decompress(bytes, frame->size, stored.items, stored.count);
    if (ZSTD_isError(size))
        return dbgfs_error_new(DBGFS_CORRUPT, "damaged (%s)", ZSTD_getErrorName(size));
    if (size != frame->size ||
        (seekable->table.has_checksums && (uint32_t)XXH64(bytes, size, 0) != frame->checksum))
        return dbgfs_error_new(DBGFS_CORRUPT, "does not match the seek table");
    if (seekable->check)
        TRY(seekable->check(seekable->check_context, frame->offset, bytes, size));
    *decoded = TAKE(bytes);
    return NULL;
}

static struct dbgfs_error *copy_from(const struct seekable *seekable, struct cached_frame *cached,
                                     uint64_t offset, void *bytes, size_t size)
{
    LOCK(&cached->lock);
    struct dbgfs_error *error = NULL;
    if (!cached->bytes)
        error = decode(seekable, cached->frame, &cached->bytes);
    if (cached->bytes)
        memcpy(bytes, cached->bytes + (offset - cached->frame->offset), size);
    return dbgfs_error_wrap(error, "frame at byte %" PRIu64, cached->frame->stored_offset);
}

static int compare_offset_to_frame(const void *key, const void *item)
{
    const uint64_t offset = *(const uint64_t *)key;
    const struct frame *frame = item;
    return offset < frame->offset ? -1 : offset - frame->offset >= frame->size;
}

static struct dbgfs_error *read_contents(struct reader *reader, uint64_t offset, void *bytes,
                                         size_t size)
{
    struct seekable *seekable = (struct seekable *)reader;
    for (size_t done = 0, part = 0; done < size; done += part, offset += part) {
        const struct frame *frame = bsearch(&offset, seekable->table.items, seekable->table.count,
                                            sizeof *frame, compare_offset_to_frame);
        if (!frame)
            return dbgfs_error_new(DBGFS_CORRUPT, "no frame holds byte %" PRIu64, offset);
        part = MIN(size - done, frame->offset + frame->size - offset);
        struct cached_frame *cached = cache_acquire(seekable, frame);
        struct dbgfs_error *error = copy_from(seekable, cached, offset, (char *)bytes + done, part);
        cache_release(seekable, cached);
        TRY(error);
    }
    return NULL;
}

static void destroy_reader(struct reader *reader)
{
    seekable_close((struct seekable *)reader);
}

static struct dbgfs_error *open_with(struct dbgfs_error *(*find_frames)(struct extent,
                                                                        struct frame_table *),
                                     struct extent file, struct seekable **result)
{
    AUTO(seekable_close) struct seekable *seekable = NEW(struct seekable);
    *seekable = (struct seekable){
        .reader = {.read = read_contents, .destroy = destroy_reader},
        .file = file,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    TRY(find_frames(file, &seekable->table));
    *result = TAKE(seekable);
    return NULL;
}

struct dbgfs_error *seekable_open(struct extent file, struct seekable **seekable)
{
    return open_with(frame_table_read, file, seekable);
}

struct dbgfs_error *seekable_salvage(struct extent file, struct seekable **seekable)
{
    return open_with(frame_table_scan, file, seekable);
}

void seekable_close(struct seekable *seekable)
{
    cache_trim(seekable, 0, 0);
    free(seekable->cache.items);
    free(seekable->table.items);
    free(seekable);
}

struct extent seekable_contents(struct seekable *seekable)
{
    return (struct extent){
        .fd = -1, .size = frame_table_end(&seekable->table).offset, .reader = &seekable->reader};
}

void seekable_set_check(struct seekable *seekable, frame_check *check, void *context)
{
    cache_trim(seekable, 0, 0);
    seekable->check = check;
    seekable->check_context = context;
}
