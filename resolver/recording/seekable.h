/* zstd's seekable format: independent frames, and a table of their sizes at the end. */
#pragma once

#include "base/file.h"

enum {
    SEEKABLE_MAX_FRAME = 64 << 20, /* Decoded. */
};

struct seekable;

/*
 * Reads the seek table. `file` must outlive the result. Fails with DBGFS_ABSENT if there is no
 * table that fits the file, and with DBGFS_LIMIT if a frame is too large; such a file still decodes
 * as a stream.
 */
struct dbgfs_error *seekable_open(struct extent file, struct seekable **seekable);

/* Opens a file that has lost its table, as far as it has whole frames that state their sizes. */
struct dbgfs_error *seekable_salvage(struct extent file, struct seekable **seekable);

void seekable_close(struct seekable *seekable);
DEFINE_AUTO(struct seekable, seekable_close)

/*
 * The decoded bytes, for any number of threads. A frame yields none unless it passes every
 * checksum that it has. Destroying the extent's reader closes `seekable`.
 */
struct extent seekable_contents(struct seekable *seekable);

/* Judges a decoded frame, which is at `offset` in the contents. Several threads may call it. */
typedef struct dbgfs_error *frame_check(void *context, uint64_t offset, const uint8_t *bytes,
                                        size_t size);

/* Makes every frame pass `check` too, from now on. Call it while no thread reads. */
void seekable_set_check(struct seekable *seekable, frame_check *check, void *context);
