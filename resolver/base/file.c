#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <isa-l/crc.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

enum {
    PIECE_SIZE = 256 << 10,
    MAX_PRELOAD_SIZE = 32 << 10,
};

void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
    VECTOR_RESERVE(buffer, size);
    if (size > 0)
        memcpy(buffer->items + buffer->count, bytes, size);
    buffer->count += size;
}

void buffer_clear(struct buffer *buffer)
{
    free(buffer->items);
    *buffer = (struct buffer){0};
}

static struct dbgfs_error *truncated_at(uint64_t offset)
{
    return dbgfs_error_new(DBGFS_CORRUPT, "truncated at byte %" PRIu64, offset);
}

struct dbgfs_error *extent_of_file(int fd, struct extent *extent)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return dbgfs_error_errno("cannot read");
    if (!S_ISREG(status.st_mode))
        return dbgfs_error_new(DBGFS_CORRUPT, "not a regular file");
    *extent = (struct extent){.fd = fd, .size = (uint64_t)status.st_size};
    return NULL;
}

struct dbgfs_error *extent_slice(struct extent extent, uint64_t offset, uint64_t size,
                                 struct extent *slice)
{
    if (offset > extent.size || size > extent.size - offset)
        return truncated_at(extent.size);
    *slice = (struct extent){extent.fd, extent.offset + offset, size, extent.reader};
    return NULL;
}

struct dbgfs_error *extent_read(struct extent extent, uint64_t offset, void *bytes, size_t size)
{
    TRY(extent_slice(extent, offset, size, &extent));
    if (extent.reader)
        return extent.reader->read(extent.reader, extent.offset, bytes, size);
    for (size_t done = 0; done < size;) {
        const ssize_t got =
            pread(extent.fd, (char *)bytes + done, size - done, (off_t)(extent.offset + done));
        if (got == 0)
            return dbgfs_error_new(DBGFS_STALE, "shrank while it was being read");
        if (got < 0 && errno != EINTR)
            return dbgfs_error_errno("cannot read");
        done += (size_t)MAX(got, 0);
    }
    return NULL;
}

struct dbgfs_error *extent_load(struct extent extent, uint64_t offset, uint64_t size,
                                struct buffer *buffer)
{
    TRY(extent_slice(extent, offset, size, &extent));
    VECTOR_RESERVE(buffer, size);
    TRY(extent_read(extent, 0, buffer->items + buffer->count, size));
    buffer->count += size;
    return NULL;
}

static struct dbgfs_error *read_preloaded(struct reader *reader, uint64_t offset, void *bytes,
                                          size_t size)
{
    memcpy(bytes, ((struct preloaded *)reader)->bytes.items + offset, size);
    return NULL;
}

struct extent preloaded_extent(struct preloaded *copy)
{
    copy->reader.read = read_preloaded;
    return (struct extent){.fd = -1, .size = copy->bytes.count, .reader = &copy->reader};
}

struct dbgfs_error *extent_preload(struct extent *extent, struct preloaded *copy)
{
    if (extent->size > MAX_PRELOAD_SIZE)
        return NULL;
    TRY(extent_load(*extent, 0, extent->size, &copy->bytes));
    *extent = preloaded_extent(copy);
    return NULL;
}

struct dbgfs_error *extent_pour(struct extent extent, byte_sink *sink, void *context)
{
    AUTO_FREE void *piece = memory_allocate(MIN(extent.size, PIECE_SIZE));
    for (uint64_t done = 0; done < extent.size; done += PIECE_SIZE) {
        const size_t size = MIN(extent.size - done, PIECE_SIZE);
        TRY(extent_read(extent, done, piece, size));
        TRY(sink(context, piece, size));
    }
    return NULL;
}

struct dbgfs_error *extent_copy(struct extent from, int fd)
{
    off_t in = (off_t)from.offset;
    off_t out = 0;
    while (!from.reader &&
           copy_file_range(from.fd, &in, fd, &out, from.size - (uint64_t)out, 0) > 0)
        continue;
    /* It stops between filesystems too. Reading and writing goes on, or names the true cause. */
    TRY(extent_slice(from, (uint64_t)out, from.size - (uint64_t)out, &from));
    return extent_pour(from, file_sink, &(struct file_position){fd, (uint64_t)out});
}

static struct dbgfs_error *crc32_sink(void *context, const void *bytes, size_t size)
{
    uint32_t *crc = context;
    *crc = crc32_gzip_refl(*crc, bytes, size);
    return NULL;
}

struct dbgfs_error *extent_crc32(struct extent extent, uint32_t *crc)
{
    *crc = 0;
    return extent_pour(extent, crc32_sink, crc);
}

struct dbgfs_error *file_write(int fd, uint64_t offset, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t put =
            pwrite(fd, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (put < 0 && errno != EINTR)
            return dbgfs_error_errno("cannot write");
        done += (size_t)MAX(put, 0);
    }
    return NULL;
}

struct dbgfs_error *file_sink(void *context, const void *bytes, size_t size)
{
    struct file_position *position = context;
    TRY(file_write(position->fd, position->offset, bytes, size));
    position->offset += size;
    return NULL;
}

bool bytes_are_zero(const void *bytes, size_t size)
{
    const char *start = bytes;
    return size > 0 && *start == 0 && memcmp(start, start + 1, size - 1) == 0;
}

struct dbgfs_error *sparse_file_sink(void *context, const void *bytes, size_t size)
{
    struct file_position *position = context;
    if (!bytes_are_zero(bytes, size))
        return file_sink(position, bytes, size);
    position->offset += size;
    return ftruncate(position->fd, (off_t)position->offset) == 0
               ? NULL
               : dbgfs_error_errno("cannot write");
}

struct dbgfs_error *buffer_sink(void *context, const void *bytes, size_t size)
{
    buffer_append(context, bytes, size);
    return NULL;
}

struct dbgfs_error *file_load(const char *path, struct buffer *buffer)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return dbgfs_error_errno("%s", path);
    for (ssize_t got = 1; got != 0; buffer->count += (size_t)MAX(got, 0)) {
        VECTOR_RESERVE(buffer, 4096);
        got = read(fd, buffer->items + buffer->count, buffer->capacity - buffer->count);
        if (got < 0 && errno != EINTR)
            return dbgfs_error_errno("%s", path);
    }
    buffer->items[buffer->count] = 0;
    return NULL;
}
