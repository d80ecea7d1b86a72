/* Offering one file to a store, which takes it unless it holds one as good. Any thread may call. */
#pragma once

#include "dbgfs/resolver.h"
#include "export/destination.h"
#include "export/tally.h"
#include "export/verdict.h"

struct store {
    struct dbgfs_resolver *resolver;
    struct destination destination;
    struct tally *tally;
};

static inline void store_close(struct store *store)
{
    destination_close(&store->destination);
}

struct offer {
    enum debuginfod_kind kind;
    const struct dbgfs_id *id;
    const char *name;   /* Of a source file. */
    const char *origin; /* For messages. */
    struct dbgfs_blob *blob;
    bool is_trial; /* Only look for a clash. */
};

/*
 * Fails only if the store does. Any other problem goes to the tally, and sets `*is_refused`, which
 * is otherwise left alone.
 */
struct dbgfs_error *store_offer(const struct store *store, const struct offer *offer,
                                bool *is_refused);
