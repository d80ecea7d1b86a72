#include "export/offer.h"

#include "state.h"

enum {
    /* Each lost race means that another job made the file better, so few are ever needed. */
    MAX_ATTEMPTS = 100
};

struct upload {
    struct net_watch watch;
    struct tally *tally;
    _Atomic uint64_t told; /* Of its bytes, to the tally. */
};

static void tell_tally(struct net_watch *watch)
{
    struct upload *upload = (struct upload *)watch;
    const uint64_t done = watch->done;
    upload->tally->underway += done - atomic_exchange(&upload->told, done);
    tally_show(upload->tally);
}

static struct dbgfs_error *put(const struct store *store, const char *path,
                               const struct holding *before, struct dbgfs_blob *blob)
{
    struct upload upload = {
        {.cancel = store->destination.cancel, .tick = tell_tally}, store->tally, 0};
    struct dbgfs_error *error =
        destination_put(&store->destination, path, before, blob, &upload.watch);
    store->tally->underway -= upload.told;
    TRY(error);
    tally_count(store->tally, blob->extent.size);
    return NULL;
}

static struct dbgfs_error *put_merged(const struct store *store, const char *path,
                                      const struct holding *before, struct dbgfs_blob *blob)
{
    AUTO_DRAFT struct draft draft = {0};
    TRY(draft_start(store->resolver->cache, &draft));
    TRY(packages_merge(before->blob->extent, blob->extent, draft.fd));
    struct extent extent;
    TRY(extent_of_file(draft.fd, &extent));
    AUTO_BLOB struct dbgfs_blob *merged = dbgfs_blob_within(NULL, extent, (struct digest){0});
    return put(store, path, before, merged);
}

static struct dbgfs_error *attempt(const struct store *store, const char *path,
                                   const struct offer *offer)
{
    AUTO_HOLDING struct holding before = {0};
    TRY(destination_get(&store->destination, path, &before));
    bool is_equal = false;
    TRY(holding_equals(&before, offer->blob->extent, &is_equal));
    enum verdict verdict = is_equal ? VERDICT_KEEP : VERDICT_REPLACE;
    if (before.blob && !is_equal)
        TRY(verdict_reach(offer->kind, offer->id, before.blob->extent, offer->blob->extent,
                          &verdict));
    if (verdict == VERDICT_CLASH)
        return dbgfs_error_new(DBGFS_CORRUPT,
                               "a clash: the store's %s has other contents, and stays", path);
    if (offer->is_trial)
        return NULL;
    if (verdict == VERDICT_KEEP) {
        tally_keep(store->tally);
        return NULL;
    }
    return (verdict == VERDICT_MERGE ? put_merged : put)(store, path, &before, offer->blob);
}

struct dbgfs_error *store_offer(const struct store *store, const struct offer *offer,
                                bool *is_refused)
{
    AUTO_FREE char *path = debuginfod_path(offer->id, offer->kind, offer->name);
    struct dbgfs_error *error = attempt(store, path, offer);
    for (int count = 1; count < MAX_ATTEMPTS && dbgfs_error_catch(&error, DBGFS_STALE); count++)
        error = attempt(store, path, offer);
    if (!dbgfs_error_is_damage(error))
        return error;
    tally_note(store->tally, dbgfs_error_wrap(error, "%s", offer->origin));
    *is_refused = true;
    return NULL;
}
