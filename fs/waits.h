/*
 * Requests that may take long. A watcher answers one whose caller gives up, or whose deadline
 * passes. The work goes on, and serves the next request.
 */
#pragma once

#include "dbgfs/error.h"

#include <fuse_lowlevel.h>
#include <pthread.h>

struct wait {
    fuse_req_t request; /* NULL once the watcher has answered it. */
    pid_t caller;
    int64_t since;
    struct wait *prev;
    struct wait *next;
};

/* The last process to give up a request. */
struct quitter {
    pid_t process;
    int64_t quit_at;
    int64_t refused_at;
};

/* Starts zeroed. */
struct waits {
    pthread_mutex_t lock;
    pthread_cond_t woken;
    struct wait *all;
    struct quitter quitter;
    int64_t busy_at;
    void (*on_idle)(void *context);
    void *context;
    bool is_watching;
    bool is_closed;
};

/* `on_idle` is called when no request has come for a while, once after each spell of work. */
struct dbgfs_error *waits_start(struct waits *waits, void (*on_idle)(void *context), void *context);

/* False if the request comes too late, or from this very process, and was refused. */
bool wait_begin(struct waits *waits, struct wait *wait, fuse_req_t request);

/* Whether the request is still to be answered. */
bool wait_end(struct waits *waits, struct wait *wait);

/* Refuses all further requests. Returns whether none is still at work. */
bool waits_close(struct waits *waits);
