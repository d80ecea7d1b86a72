#include "index/spool.h"

#include "base/parallel.h"

#include <sys/param.h>

enum {
    MEMORY_SIZE = 48 << 20 /* Shared among the scans that run at once. */
};

void spool_restart(struct spool *spool, uint64_t size)
{
    spool->size = spool->memory.bytes.count = 0;
    spool->is_on_disk = size > MEMORY_SIZE / parallel_width();
}

static struct dbgfs_error *write_to_disk(struct spool *spool, uint64_t offset, const void *bytes,
                                         size_t size)
{
    TRY(draft_start(spool->cache, &spool->draft));
    /* What an earlier member left must be overwritten. Beyond that, zeros take no room. */
    byte_sink *sink = offset < spool->disk_size ? file_sink : sparse_file_sink;
    spool->disk_size = MAX(spool->disk_size, offset + size);
    return dbgfs_error_wrap(sink(&(struct file_position){spool->draft.fd, offset}, bytes, size),
                            "%s", cache_directory(spool->cache));
}

static struct dbgfs_error *move_to_disk(struct spool *spool)
{
    spool->is_on_disk = true;
    return write_to_disk(spool, 0, spool->memory.bytes.items, spool->size);
}

struct dbgfs_error *spool_sink(void *context, const void *bytes, size_t size)
{
    struct spool *spool = context;
    if (!spool->is_on_disk && spool->size + size > spool->memory.bytes.capacity &&
        spool->size + size > MEMORY_SIZE / parallel_width())
        TRY(move_to_disk(spool));
    if (spool->is_on_disk)
        TRY(write_to_disk(spool, spool->size, bytes, size));
    else
        buffer_append(&spool->memory.bytes, bytes, size);
    spool->size += size;
    return NULL;
}

struct extent spool_contents(struct spool *spool)
{
    return spool->is_on_disk ? (struct extent){.fd = spool->draft.fd, .size = spool->size}
                             : preloaded_extent(&spool->memory);
}

struct dbgfs_error *spool_keep(struct spool *spool, const struct digest *identity)
{
    if (cache_has(spool->cache, identity))
        return NULL;
    if (!spool->is_on_disk)
        TRY(move_to_disk(spool));
    /* The draft is overwritten by each member rather than emptied, which spares new pages. */
    if (ftruncate(spool->draft.fd, (off_t)spool->size) != 0)
        return dbgfs_error_errno("%s", spool->draft.path);
    spool->disk_size = 0;
    return draft_commit(spool->cache, &spool->draft, *identity, NULL);
}

void spool_clear(struct spool *spool)
{
    buffer_clear(&spool->memory.bytes);
    draft_discard(&spool->draft);
}
