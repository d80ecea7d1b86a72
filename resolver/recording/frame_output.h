/* Writing a seekable zstd file whose frames are compressed on several threads. */
#pragma once

#include "base/file.h"

/* Makes the decoded bytes of a frame in `bytes`, which starts empty. Several threads call it. */
typedef struct dbgfs_error *frame_maker(void *context, size_t index, struct buffer *bytes);

/*
 * Writes `count` frames and the seek table to `fd`, which may be a pipe. A frame that `make` leaves
 * empty stands for MEMBER_BLOCK_SIZE zeros, and costs no time.
 */
struct dbgfs_error *frames_write(size_t count, frame_maker *make, void *context, int fd);
