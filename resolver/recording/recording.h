/* Reading and writing recordings: tar files in zstd's seekable format, led by a manifest. */
#pragma once

#include "recording/manifest.h"

#define RECORDING_MANIFEST_NAME "dbgfs-recording.json"

struct recording;

/*
 * Reads the seek table and the manifest. `file` must outlive the result. Fails with DBGFS_ABSENT
 * if the file is not a recording. One that is cut short opens if its manifest is whole.
 */
struct dbgfs_error *recording_open(struct extent file, struct recording **result);
void recording_close(struct recording *recording);
DEFINE_AUTO(struct recording, recording_close)

const struct manifest *recording_manifest(const struct recording *recording);

/*
 * A member's bytes, for any number of threads, while the recording is open; the recording owns the
 * reader. A read gives bytes that match the manifest's checksums, or an error naming the member.
 */
struct extent recording_member(struct recording *recording, size_t index);

/* How many of the member's bytes are there: fewer than its size if the recording is cut short. */
uint64_t recording_member_present(const struct recording *recording, size_t index);

/* Told how much of the work is done, by one thread at a time. An error ends the work. */
struct progress {
    struct dbgfs_error *(*report)(void *context, uint64_t done, uint64_t total);
    void *context;
};

/*
 * Writes a recording to `fd`, which may be a pipe, and completes the members of `manifest`.
 * `contents` has an extent for each member. Each is read twice, by several threads; one that
 * changes meanwhile is DBGFS_STALE. Equal input gives equal bytes. `progress` may be NULL.
 */
struct dbgfs_error *recording_write(struct manifest *manifest, const struct extent *contents,
                                    int fd, const struct progress *progress);
