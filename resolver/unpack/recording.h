/* Recordings as containers. */
#pragma once

#include "dbgfs/blob.h"
#include "recording/recording.h"

/*
 * The recording in `container`, which keeps it open for all its holders, so that they share its
 * manifest and decoded frames. DBGFS_ABSENT if it is something else.
 */
struct dbgfs_error *recording_of_blob(struct dbgfs_blob *container, struct recording **recording);
