#include "source/transfers.h"

#include "base/clock.h"
#include "state.h"

#include <inttypes.h>
#include <utlist.h>

enum {
    QUIET_MS = 500, /* A shorter download, or a shorter pause in one, goes unremarked. */
    REDRAW_MS = 200,
};

static void show(struct net_watch *watch)
{
    const struct transfer *transfer = (struct transfer *)watch;
    struct transfers *transfers = &transfer->resolver->transfers;
    const int64_t now = clock_ms();
    LOCK(&transfers->lock);
    if (now - transfer->started_at < QUIET_MS || now - transfers->shown_at < REDRAW_MS)
        return;
    size_t count = 0;
    uint64_t done = 0;
    uint64_t total = 0;
    for (const struct transfer *each = transfers->first; each; each = each->next) {
        count += each->watch.done > 0;
        done += each->watch.done;
        total += each->watch.total;
    }
    if (count == 0)
        return;
    AUTO_FREE char *what =
        count > 1 ? text_format("downloading %zu files", count) : text_copy("downloading");
    transfer->resolver->options->progress(what, done, total < done ? 0 : total);
    transfers->shown_at = now;
}

struct transfer transfer_of(struct dbgfs_resolver *resolver, const char *name)
{
    return (struct transfer){.watch.tick = resolver->options->progress ? show : NULL,
                             .resolver = resolver,
                             .name = name};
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
    if (TAKE(transfers->shown_at))
        transfer->resolver->options->progress(NULL, 0, 0);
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
