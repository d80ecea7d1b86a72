/* The notes of a snapshot, in the kernel's order and form. */
#pragma once

#include "recording/process.h"

/* Appends them to `notes`. Call it from the thread that stopped `threads`. */
struct dbgfs_error *snapshot_notes(const struct stopped_threads *threads,
                                   const struct mappings *mappings, struct buffer *notes);
