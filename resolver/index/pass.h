/* Going through a container's members, and those of the containers among them. */
#pragma once

#include "index/quest.h"
#include "unpack/budget.h"

/* The indexing of one root and all within it. */
struct scan {
    struct quest *quest;
    struct changes changes;
    int64_t flushed_at;
    struct budget budget;
    bool is_probe; /* Members that are unlikely to be the file may be passed over. */
    bool has_found;
};

/* Goes on from where the root was left, until the quest is met. Its progress is updated. */
struct dbgfs_error *pass_over_root(struct scan *scan, struct dbgfs_file *root,
                                   struct dbgfs_blob *blob);

/* Commits the changes, unless the root's file has changed meanwhile. */
struct dbgfs_error *pass_flush(struct scan *scan, struct dbgfs_blob *blob);
