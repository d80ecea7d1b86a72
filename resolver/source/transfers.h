/* The downloads under way, for the status and for a line of progress. */
#pragma once

#include "base/text.h"
#include "net/net.h"

struct dbgfs_resolver;

/* Starts zeroed. */
struct transfers {
    pthread_mutex_t lock;
    struct transfer *first;
    int64_t shown_at; /* 0 while no line is shown. */
};

struct transfer {
    struct net_watch watch; /* For its requests. */
    struct dbgfs_resolver *resolver;
    const char *name;
    int64_t started_at;
    int64_t ended_at;
    size_t users;
    struct transfer *next;
};

/* `name` must outlive the transfer. */
struct transfer transfer_of(struct dbgfs_resolver *resolver, const char *name);

/* Counts the transfer as under way until the end of the scope. Threads may share one. */
struct transfer *transfer_begin(struct transfer *transfer);
void transfer_end(struct transfer *transfer);
DEFINE_AUTO(struct transfer, transfer_end)
#define TRANSFERRING(which)                                                                        \
    AUTO(transfer_end) __attribute__((unused)) struct transfer *under_way = transfer_begin(which)

/* Adds a line for each that has brought some bytes. */
void transfers_describe(struct transfers *transfers, struct texts *lines);

/* Makes an error of the network layer one that no file is blamed for. NULL stays NULL. */
static inline struct dbgfs_error *transfer_error(struct dbgfs_error *error)
{
    if (dbgfs_error_is_damage(error))
        error->code = DBGFS_SYSTEM;
    return error;
}
