/* What the parts of the network layer share. */
#pragma once

#include "net/absences.h"
#include "net/health.h"
#include "net/net.h"
#include "net/pump.h"

struct net {
    int64_t timeout;   /* For a transfer to move 100 KiB. */
    int64_t max_time;  /* For a whole download; 0 for no limit. */
    uint64_t max_size; /* Of a download; 0 for no limit. */
    uint64_t retries;

    struct pump *pump;
    struct health *health;
    struct absences *absences;
};

/* DBGFS_CANCELLED once the watch says so, else NULL. */
struct dbgfs_error *net_check(const struct net_watch *watch);

/* Takes a mutex that may be held for long, unless cancelled first. */
struct dbgfs_error *net_lock(pthread_mutex_t *mutex, const struct net_watch *watch);
