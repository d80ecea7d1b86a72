/* A private view of the filesystem, in which paths can be shown that do not exist. */
#pragma once

#include "base/text.h"

#include <sys/types.h>

/* Moves this process, which must have one thread, to a mount namespace of its own. */
struct dbgfs_error *namespace_enter(void);

/*
 * A graft is a read-only stand-in for a real directory, with each of its entries bound into it, and
 * some new ones. Writes below it reach the real files. Making a new entry in it fails.
 */
struct grafts {
    VECTOR(dev_t) devices;
    struct texts paths;
};

/* Shows a link to `target` at `path`, or with a NULL target a directory, and any missing parents.
 */
struct dbgfs_error *grafts_show(struct grafts *grafts, const char *path, const char *target);

/* Makes the grafts read-only, and clears `grafts`, which starts zeroed. */
struct dbgfs_error *grafts_seal(struct grafts *grafts);

/* Why `grafts_show` would refuse this path, or NULL. */
const char *graft_obstacle(const char *path);
