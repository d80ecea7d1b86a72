/* What is kept of the containers that were read last, because they will probably be read again. */
#pragma once

#include "dbgfs/blob.h"

enum {
    RECENT_COUNT = 64
};

struct recent_container {
    struct digest key;
    unsigned passes;
    struct dbgfs_blob *blob;
    int64_t used_at;
};

/* Starts zeroed. */
struct recent {
    pthread_mutex_t lock;
    struct recent_container containers[RECENT_COUNT];
};

/* Counts a pass over a container's members, and returns how many came before it. */
unsigned recent_count_pass(struct recent *recent, const struct digest *key);

/* Holds on to a blob that is costly to open again, under its identity. */
void recent_keep(struct recent *recent, struct dbgfs_blob *blob);

/* A new hold on a kept blob, or NULL. */
struct dbgfs_blob *recent_blob(struct recent *recent, const struct digest *key);

/* Lets go of the blobs. */
void recent_release(struct recent *recent);
