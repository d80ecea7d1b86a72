/* Mounting the tree, and serving it until it is unmounted. */
#pragma once

#include "dbgfs/resolver.h"

struct service {
    /* Its `mountpoint` is a real path, or "/dev/fd/N" for a mount that someone else has made. */
    const struct dbgfs_options *options;
    struct texts fuse_options;
    const struct texts *expected; /* Programs and cores to fetch ahead for. May be NULL. */
    int lifeline;                 /* Serving ends when this reads as closed. May be -1. */
    /* Called once the mount answers, and once it is gone. Either may be NULL. */
    void (*on_ready)(void *context, struct dbgfs_resolver *resolver);
    void (*on_end)(void *context);
    void *context;
};

/*
 * Returns only if it cannot mount. Otherwise it ends the process, since work that nobody waits for
 * any more may be going on. SIGINT, SIGTERM and SIGHUP unmount. Call it before starting any thread.
 */
struct dbgfs_error *serve(const struct service *service);

/* Fails, with advice, if this process cannot use FUSE at all. */
struct dbgfs_error *fuse_check(void);
