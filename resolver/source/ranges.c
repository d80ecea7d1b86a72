#include "source/ranges.h"

#include "net/remote_file.h"
#include "source/archives.h"

#include <sys/param.h>

enum {
    CHUNK_SIZE = 256 << 10
};

struct ranges {
    struct reader reader;
    struct site *site;
    char *name;
    struct root root; /* Its path is as remote.h takes it. */
    struct transfer transfer;

    pthread_mutex_t lock;
    struct reader *file; /* NULL until a chunk is missing. */
};

static struct digest chunk_key(const struct ranges *ranges, uint64_t start)
{
    struct hasher hasher = hasher_start();
    hasher_add(&hasher, &ranges->root.key, sizeof ranges->root.key);
    hasher_add_text(&hasher, "chunk");
    hasher_add_number(&hasher, start);
    hasher_add_number(&hasher, CHUNK_SIZE);
    return hasher_finish(&hasher);
}

static struct dbgfs_error *connect_file(struct ranges *ranges)
{
    struct site *site = ranges->site;
    LOCK(&ranges->lock);
    if (ranges->file)
        return NULL;
    struct remote_info info = {0};
    struct dbgfs_error *error = remote_file_open(site->remote, ranges->root.path,
                                                 &ranges->transfer.watch, &info, &ranges->file);
    const bool is_gone = dbgfs_error_catch(&error, DBGFS_ABSENT);
    TRY(error);
    const struct digest key = archives_key(site, ranges->root.path, &info);
    if (ranges->file && digest_equal(&key, &ranges->root.key))
        return NULL;
    const bool has_changed = is_gone || (ranges->file && archives_has_version(&info));
    if (ranges->file)
        ranges->file->destroy(ranges->file);
    ranges->file = NULL;
    return has_changed ? dbgfs_error_new(DBGFS_STALE, "changed on the server")
                       : dbgfs_error_new(DBGFS_ABSENT, "the server gives no ranges");
}

static struct dbgfs_error *fetch_chunk(struct ranges *ranges, uint64_t start, struct buffer *chunk)
{
    struct site *site = ranges->site;
    if (site->source->resolver->options->offline)
        return site_refuse_offline(site, ranges->name);
    TRANSFERRING(&ranges->transfer);
    struct dbgfs_error *error = connect_file(ranges);
    if (!error) {
        const struct extent file = {.fd = -1, .size = ranges->root.size, .reader = ranges->file};
        error = extent_load(file, start, MIN(CHUNK_SIZE, file.size - start), chunk);
    }
    if (error && error->code == DBGFS_STALE)
        source_expire(site->source);
    TRY(site_blame(site, ranges->root.path, transfer_error(error)));
    site->received += chunk->count;
    site_keep(site, chunk_key(ranges, start), chunk->items, chunk->count);
    return NULL;
}

/* The range must be within one chunk. */
static struct dbgfs_error *read_chunk(struct ranges *ranges, uint64_t offset, void *bytes,
                                      size_t size)
{
    const uint64_t skip = offset % CHUNK_SIZE;
    const struct digest key = chunk_key(ranges, offset - skip);
    AUTO_BLOB struct dbgfs_blob *cached = cache_get(ranges->site->source->resolver->cache, &key);
    if (cached)
        return transfer_error(extent_read(cached->extent, skip, bytes, size));
    AUTO_BUFFER struct buffer chunk = {0};
    VECTOR_RESERVE(&chunk, CHUNK_SIZE);
    TRY(fetch_chunk(ranges, offset - skip, &chunk));
    memcpy(bytes, chunk.items + skip, size);
    return NULL;
}

static struct dbgfs_error *read_range(struct reader *reader, uint64_t offset, void *bytes,
                                      size_t size)
{
    for (size_t done = 0, piece = 0; done < size; done += piece) {
        piece = MIN(size - done, CHUNK_SIZE - (offset + done) % CHUNK_SIZE);
        struct dbgfs_error *error =
            read_chunk((struct ranges *)reader, offset + done, (char *)bytes + done, piece);
        /* The server had ranges when this was opened. */
        if (error && error->code == DBGFS_ABSENT)
            error->code = DBGFS_SYSTEM;
        TRY(error);
    }
    return NULL;
}

static void destroy(struct reader *reader)
{
    struct ranges *ranges = (struct ranges *)reader;
    if (ranges->file)
        ranges->file->destroy(ranges->file);
    free(ranges->root.path);
    free(ranges->name);
    free(ranges);
}

struct dbgfs_error *ranges_open(struct site *site, const char *path, const struct root *root,
                                struct dbgfs_blob **blob)
{
    struct ranges *ranges = NEW(struct ranges);
    ranges->reader = (struct reader){.read = read_range, .destroy = destroy};
    ranges->site = site;
    ranges->name = site_root_path(site, path);
    ranges->root = (struct root){root->key, text_copy(path), root->size};
    ranges->transfer = transfer_of(site->source->resolver, ranges->name);
    AUTO_BLOB struct dbgfs_blob *new = dbgfs_blob_of_reader(&ranges->reader, root->size, root->key);
    uint8_t first = 0;
    TRY(read_chunk(ranges, 0, &first, sizeof first));
    *blob = TAKE(new);
    return NULL;
}
