/*
 * Reading and writing files by offset. Sources are read, never mapped: a mapping kills the
 * process when its file shrinks.
 */
#pragma once

#include "base/vector.h"
#include "dbgfs/error.h"

#include <stdint.h>
#include <unistd.h>

static inline void file_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}
#define AUTO_CLOSE CLEANUP(file_close)

/* Moves a descriptor out of a variable. */
static inline int file_take(int *fd)
{
    const int taken = *fd;
    *fd = -1;
    return taken;
}

/* Bytes in memory, owned. A zeroed buffer is empty. */
struct buffer {
    VECTOR_FIELDS(uint8_t);
};

void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
void buffer_clear(struct buffer *buffer);
#define AUTO_BUFFER CLEANUP(buffer_clear)

/* Bytes that are made as they are read. Embed it as the first field of the maker's state. */
struct reader {
    /* Fills all of `bytes`, or fails. Several threads may call it at once. */
    struct dbgfs_error *(*read)(struct reader *reader, uint64_t offset, void *bytes, size_t size);
    void (*destroy)(struct reader *reader);
};

/* A byte range of an open file or, where that is set, of a reader. It owns neither. */
struct extent {
    int fd;
    uint64_t offset;
    uint64_t size;
    struct reader *reader;
};

/* All of a regular file, at its present size. */
struct dbgfs_error *extent_of_file(int fd, struct extent *extent);

/* These fail with DBGFS_CORRUPT for a range that is not within the extent. */
struct dbgfs_error *extent_slice(struct extent extent, uint64_t offset, uint64_t size,
                                 struct extent *slice);
struct dbgfs_error *extent_read(struct extent extent, uint64_t offset, void *bytes, size_t size);
/* Appends the range to `buffer`. */
struct dbgfs_error *extent_load(struct extent extent, uint64_t offset, uint64_t size,
                                struct buffer *buffer);

/* A copy in memory of a small extent, which spares a parser many small reads. Starts zeroed. */
struct preloaded {
    struct reader reader;
    struct buffer bytes;
};

/* An extent over the bytes that `copy` has now. */
struct extent preloaded_extent(struct preloaded *copy);

/* If `*extent` is small, makes it read from `copy`, which must then stay in place. */
struct dbgfs_error *extent_preload(struct extent *extent, struct preloaded *copy);

/* Takes one piece of a longer run of bytes. */
typedef struct dbgfs_error *byte_sink(void *context, const void *bytes, size_t size);

/* Passes the whole extent to `sink`, a piece at a time. */
struct dbgfs_error *extent_pour(struct extent extent, byte_sink *sink, void *context);

/* Writes the extent at the start of `fd`, sharing blocks where the filesystem can. */
struct dbgfs_error *extent_copy(struct extent from, int fd);

/* The CRC-32 that a debuglink holds. */
struct dbgfs_error *extent_crc32(struct extent extent, uint32_t *crc);

/* Whether there are any, and a file could have a hole in their place. */
bool bytes_are_zero(const void *bytes, size_t size);

struct dbgfs_error *file_write(int fd, uint64_t offset, const void *bytes, size_t size);

/* A place to write in a file; `file_sink` takes one as its context and moves it on. */
struct file_position {
    int fd;
    uint64_t offset;
};

byte_sink file_sink;
/* The same at the end of a file, with holes for pieces of zeros, which are most of many a core. */
byte_sink sparse_file_sink;
byte_sink buffer_sink;

/* Reads a file whose size is not known beforehand, as under /proc, and adds a NUL after it. */
struct dbgfs_error *file_load(const char *path, struct buffer *buffer);
