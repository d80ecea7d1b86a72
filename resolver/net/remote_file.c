#include "net/remote_file.h"

#include "net/clock.h"
#include "net/remote_request.h"
#include "net/state.h"

#include <sys/param.h>

enum {
    BLOCK = 64 << 10,
    PASSING_SPAN = 1 << 20,
    LONGEST_SPAN = 8 << 20,
    CACHE_SIZE = 64 << 20,
};

/* The blocks that one request brings. Spans do not overlap. */
struct span {
    uint64_t offset;
    uint64_t size;
    uint8_t *bytes; /* NULL while a thread is fetching them. */
    uint64_t last_use;
};

struct remote_file {
    struct reader reader;
    struct remote *remote;
    char *path;
    struct net_watch *watch;
    struct remote_info info;
    atomic_bool stale;

    pthread_mutex_t lock;
    pthread_cond_t fetched;
    VECTOR(struct span) spans;
    uint64_t held;
    uint64_t uses;
};

static struct dbgfs_error *check_fresh(const struct remote_file *file)
{
    if (!file->stale)
        return NULL;
    return remote_blame(file->remote, file->path,
                        dbgfs_error_new(DBGFS_STALE, "changed while it was being read"));
}

static struct dbgfs_error *fetch(struct remote_file *file, struct span span, struct buffer *bytes)
{
    VECTOR_RESERVE(bytes, span.size);
    const struct http_request request = {
        .offset = span.offset, .length = span.size, .buffer = bytes, .watch = file->watch};
    struct http_reply reply;
    struct dbgfs_error *error = remote_request(file->remote, file->path, request, &reply);
    /* Not for good: the same version may be put back. */
    if (error && error->code == DBGFS_ABSENT)
        error->code = DBGFS_STALE;
    if (error ? reply.status == HTTP_BAD_RANGE
              : reply.info.size != file->info.size ||
                    !text_equal(reply.info.version, file->info.version)) {
        dbgfs_error_free(error);
        file->stale = true;
        return check_fresh(file);
    }
    TRY(error);
    if (bytes->count != span.size || (reply.status != HTTP_PARTIAL && span.offset > 0))
        return remote_blame(file->remote, file->path,
                            dbgfs_error_new(DBGFS_SYSTEM, "the server stopped serving ranges"));
    if (file->watch)
        file->watch->done += span.size;
    return NULL;
}

static struct span *span_at(const struct remote_file *file, uint64_t offset)
{
    VECTOR_EACH(span, &file->spans)
        if (offset >= span->offset && offset - span->offset < span->size)
            return span;
    return NULL;
}

static void add_span(struct remote_file *file, struct span span)
{
    VECTOR_PUSH(&file->spans, span);
    file->held += span.size;
}

static void drop_span(struct remote_file *file, struct span *span)
{
    free(span->bytes);
    file->held -= span->size;
    *span = file->spans.items[--file->spans.count];
}

static void make_room(struct remote_file *file, uint64_t size)
{
    while (file->held + size > CACHE_SIZE) {
        struct span *oldest = NULL;
        VECTOR_EACH(span, &file->spans)
            if (span->bytes && (!oldest || span->last_use < oldest->last_use))
                oldest = span;
        if (!oldest)
            return;
        drop_span(file, oldest);
    }
}

/* A span that continues another is twice as long, so each sequential reader gains its own pace. */
static struct span plan_span(const struct remote_file *file, uint64_t offset, size_t wanted)
{
    const uint64_t start = offset - offset % BLOCK;
    const struct span *before = start > 0 ? span_at(file, start - 1) : NULL;
    uint64_t size = howmany(offset - start + wanted, BLOCK) * BLOCK;
    size = MAX(size, before ? 2 * before->size : 0);
    size = MIN(MIN(size, LONGEST_SPAN), file->info.size - start);
    VECTOR_EACH(span, &file->spans)
        if (span->offset > start)
            size = MIN(size, span->offset - start);
    return (struct span){.offset = start, .size = size};
}

/* Lets go of the lock meanwhile, so that other threads read and fetch other spans. */
static struct dbgfs_error *load_span(struct remote_file *file, struct span planned)
{
    /* A long sequential read does not come back, and many files may be open at once. */
    struct span *passed = planned.offset > 0 ? span_at(file, planned.offset - 1) : NULL;
    if (passed && passed->bytes && passed->size >= PASSING_SPAN)
        drop_span(file, passed);
    make_room(file, planned.size);
    add_span(file, planned);
    AUTO_BUFFER struct buffer bytes = {0};
    pthread_mutex_unlock(&file->lock);
    struct dbgfs_error *error = fetch(file, planned, &bytes);
    pthread_mutex_lock(&file->lock);
    struct span *span = span_at(file, planned.offset);
    if (error)
        drop_span(file, span);
    else
        span->bytes = TAKE(bytes.items);
    pthread_cond_broadcast(&file->fetched);
    return error;
}

static struct dbgfs_error *read_file(struct reader *reader, uint64_t offset, void *bytes,
                                     size_t size)
{
    struct remote_file *file = (struct remote_file *)reader;
    struct extent range;
    TRY(extent_slice((struct extent){.size = file->info.size}, offset, size, &range));
    LOCK(&file->lock);
    for (size_t done = 0; done < size;) {
        TRY(check_fresh(file));
        struct span *span = span_at(file, offset + done);
        if (!span) {
            TRY(load_span(file, plan_span(file, offset + done, size - done)));
        } else if (!span->bytes) {
            TRY(net_check(file->watch));
            clock_wait(&file->fetched, &file->lock);
        } else {
            const size_t skip = offset + done - span->offset;
            const size_t piece = MIN(span->size - skip, size - done);
            memcpy((char *)bytes + done, span->bytes + skip, piece);
            span->last_use = ++file->uses;
            done += piece;
        }
    }
    return NULL;
}

static void destroy_file(struct reader *reader)
{
    struct remote_file *file = (struct remote_file *)reader;
    VECTOR_EACH(span, &file->spans)
        free(span->bytes);
    free(file->spans.items);
    free(file->path);
    free(file);
}

struct dbgfs_error *remote_file_open(struct remote *remote, const char *path,
                                     struct net_watch *watch, struct remote_info *info,
                                     struct reader **reader)
{
    AUTO_BUFFER struct buffer start = {0};
    const struct http_request request = {.length = BLOCK, .buffer = &start, .watch = watch};
    struct http_reply reply;
    struct dbgfs_error *error = remote_request(remote, path, request, &reply);
    if (reply.status == HTTP_BAD_RANGE && dbgfs_error_catch(&error, DBGFS_SYSTEM))
        reply.info.size = 0; /* Only an empty file lacks a first byte. */
    TRY(error);
    *info = reply.info;
    *reader = NULL;
    if (start.count != info->size && (reply.status != HTTP_PARTIAL || info->size > INT64_MAX))
        return NULL;

    struct remote_file *file = NEW(struct remote_file);
    file->reader = (struct reader){.read = read_file, .destroy = destroy_file};
    file->remote = remote;
    file->path = text_copy(path);
    file->watch = watch;
    file->info = *info;
    pthread_mutex_init(&file->lock, NULL);
    pthread_cond_init(&file->fetched, NULL);
    if (watch)
        watch->done += start.count;
    if (start.count > 0)
        add_span(file, (struct span){.size = start.count, .bytes = TAKE(start.items)});
    *reader = &file->reader;
    return NULL;
}
