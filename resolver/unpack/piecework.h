/* A range of an xz file, decoded into another file block by block on all cores. */
#pragma once

#include "dbgfs/blob.h"

struct piecework;

/*
 * For `size` decoded bytes from `offset` of `packed`, which is held meanwhile. NULL unless they
 * span several blocks.
 */
struct piecework *piecework_create(struct dbgfs_blob *packed, uint64_t offset, uint64_t size);
void piecework_destroy(struct piecework *work);
DEFINE_AUTO(struct piecework, piecework_destroy)

/* Fills `fd`, which already has the range's size, and adds to `*written` as it goes. */
struct dbgfs_error *piecework_run(struct piecework *work, int fd, _Atomic uint64_t *written);

/* For other threads: has the blocks of these bytes of the range decoded next, and waits for them.
 */
struct dbgfs_error *piecework_await(struct piecework *work, uint64_t offset, uint64_t size);
