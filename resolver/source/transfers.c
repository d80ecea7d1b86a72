#include "source/transfers.h"

#include "base/clock.h"
#include "state.h"

#include <inttypes.h>
#include <utlist.h>

enum {
    QUIET_MS = 500, /* A shorter download, or a shorter pause in one, goes unremarked. */
    REDRAW_MS = 200,
};

struct transfer transfer_of(struct dbgfs_resolver *resolver, const char *name)
{
    return (struct transfer){.resolver = resolver, .name = name};
}

struct transfer *transfer_begin(struct transfer *transfer)
{
    struct transfers *transfers = &transfer->resolver->transfers;
    LOCK(&transfers->lock);
    if (transfer->users++ > 0)
        return transfer;
    LL_PREPEND(transfers->first, transfer);
    if (clock_ms() - transfer->ended_at > QUIET_MS)
        transfer->started_at = clock_ms();
    return transfer;
}

void transfer_end(struct transfer *transfer)
{
    struct transfers *transfers = &transfer->resolver->transfers;
    LOCK(&transfers->lock);
    if (--transfer->users > 0)
        return;
    LL_DELETE(transfers->first, transfer);
    transfer->ended_at = clock_ms();
}

void transfers_describe(struct transfers *transfers, struct texts *lines)
{
    LOCK(&transfers->lock);
    for (const struct transfer *each = transfers->first; each; each = each->next) {
        const uint64_t done = each->watch.done;
        const uint64_t total = each->watch.total;
        AUTO_FREE char *whole = total ? text_format(" of %" PRIu64, total) : text_copy("");
        if (done > 0)
            VECTOR_PUSH(
                lines, text_format("downloading %s: %" PRIu64 "%s bytes", each->name, done, whole));
    }
}

struct dbgfs_error *transfer_error(struct dbgfs_error *error)
{
    if (dbgfs_error_is_damage(error))
        error->code = DBGFS_SYSTEM;
    return error;
}
