/*
 * The network layer. Callers use remote.h, remote_file.h and debuginfod.h.
 *
 * Any thread may call any function. Calls block, and every wait has a deadline. They fail with:
 *   DBGFS_ABSENT     the server said that it has no such file, and for no other reason;
 *   DBGFS_CANCELLED  within about 100 ms of the caller's flag being set;
 *   DBGFS_LIMIT      the file is larger than allowed;
 *   DBGFS_CORRUPT    a URL, variable or settings file is malformed;
 *   DBGFS_SYSTEM     anything else.
 * Messages name the URL, and never hold credentials.
 */
#pragma once

#include "base/memory.h"
#include "dbgfs/error.h"

#include <stdatomic.h>
#include <stdint.h>

/* Connections, and what is known of each server. One serves a whole process. */
struct net;

/*
 * Reads the environment and does no more: curl, TLS and the thread that runs transfers start at
 * the first request, so it is safe to fork or unshare until then.
 */
struct net *net_create(void);
/* Close every remote first. */
void net_destroy(struct net *net);
DEFINE_AUTO(struct net, net_destroy)

/* Lets other threads follow and stop a call. Every function that takes one also takes NULL. */
struct net_watch {
    const atomic_bool *cancel;             /* May be NULL. */
    _Atomic uint64_t done;                 /* Bytes so far; falls if a download starts again. */
    _Atomic uint64_t total;                /* 0 while unknown. */
    void (*tick)(struct net_watch *watch); /* If set, called often by a thread that waits. */
};

static inline void net_tick(struct net_watch *watch)
{
    if (watch && watch->tick)
        watch->tick(watch);
}

static inline bool net_cancelled(const struct net_watch *watch)
{
    return watch && watch->cancel && *watch->cancel;
}
