#include "source/stores.h"

#include "dbgfs/remote.h"
#include "index/search.h"
#include "source/downloads.h"

struct sites {
    VECTOR_FIELDS(struct site *);
};

static struct dbgfs_error *absent(void)
{
    return dbgfs_error_new(DBGFS_ABSENT, "not in any store");
}

/* Listing a URL shows whether it is a store. */
static struct dbgfs_error *classify_sites(struct dbgfs_resolver *resolver)
{
    VECTOR_EACH(source, &resolver->sources)
        if (site_of(*source) && site_of(*source)->nature == NATURE_UNKNOWN)
            TRY(source_refresh(*source));
    return NULL;
}

/* Nothing is absent while a source that could not be listed may hold it. */
static struct dbgfs_error *unless_unlisted(struct dbgfs_resolver *resolver,
                                           struct dbgfs_error *error)
{
    VECTOR_EACH(source, &resolver->sources) {
        struct site *site = site_of(*source);
        if (!error || error->code != DBGFS_ABSENT || !site || site->nature == NATURE_STORE)
            continue;
        struct dbgfs_error *failure = site_failure(site);
        if (failure) {
            dbgfs_error_free(error);
            return failure;
        }
    }
    return error;
}

static bool is_final(const struct download *download)
{
    return download->blob && !download->is_makeshift;
}

static void leave_out(struct sites *sites, const struct site *site)
{
    VECTOR_EACH(each, sites)
        if (*each == site)
            *each = sites->items[--sites->count];
}

/*
 * Takes what the cache has from this site, and says whether to ask the site too. An export replaces
 * a symbol table or a partial package, so neither is the store's last word.
 */
static bool recall_or_ask(struct site *site, const struct want *want, bool is_partial,
                          struct download *download)
{
    if (!site || site->nature == NATURE_ARCHIVES)
        return false;
    const bool is_cached = downloads_recall(site, want->path, download);
    if (site->nature != NATURE_STORE || site->source->resolver->options->offline)
        return false;
    return !is_cached ||
           ((is_partial || download->is_makeshift) &&
            debuginfod_is_replaced(site->remote, want->path, download->blob->extent.size));
}

static struct dbgfs_error *obtain(struct dbgfs_resolver *resolver, const struct want *want,
                                  struct download *download)
{
    AUTO_VECTOR struct sites unasked = {0};
    VECTOR_EACH(source, &resolver->sources)
        if (!is_final(download) && recall_or_ask(site_of(*source), want, false, download))
            VECTOR_PUSH(&unasked, site_of(*source));
    while (!is_final(download) && unasked.count > 0) {
        struct dbgfs_error *error = downloads_fetch(unasked.items, unasked.count, want, download);
        if (!download->blob)
            return error;
        if (dbgfs_failed(error))
            break;
        leave_out(&unasked, download->site);
    }
    return download->blob ? NULL : absent();
}

static struct dbgfs_error *fetch_root(struct dbgfs_resolver *resolver, const struct dbgfs_id *build,
                                      enum debuginfod_kind kind)
{
    if (build->size == 0)
        return absent();
    AUTO_FREE char *path = debuginfod_path(build, kind, NULL);
    AUTO_CLAIM struct claim *claim = downloads_claim(resolver, path);
    AUTO_DOWNLOAD struct download download = {0};
    TRY(obtain(resolver, &(struct want){*build, kind, path}, &download));
    return downloads_list(&download, path);
}

static bool is_indexed_unit(struct dbgfs_resolver *resolver, const struct dbgfs_key *key)
{
    AUTO_QUEST struct quest quest = {0};
    AUTO_CANDIDATES struct dbgfs_candidates candidates = {0};
    return !dbgfs_failed(quest_start(resolver, key, &quest)) &&
           !dbgfs_failed(search(&quest, &candidates)) && candidates.count > 0;
}

/* Lists every store's package as it is now. A failure leaves the units that are at hand. */
static void fetch_other_packages(struct dbgfs_resolver *resolver, const struct dbgfs_id *build)
{
    AUTO_FREE char *path = debuginfod_path(build, DEBUGINFOD_DWP, NULL);
    const struct want want = {*build, DEBUGINFOD_DWP, path};
    AUTO_CLAIM struct claim *claim = downloads_claim(resolver, path);
    VECTOR_EACH(source, &resolver->sources) {
        struct site *site = site_of(*source);
        AUTO_DOWNLOAD struct download download = {0};
        if (recall_or_ask(site, &want, true, &download))
            dbgfs_error_free(downloads_fetch(&site, 1, &want, &download));
        if (download.blob)
            dbgfs_error_free(downloads_list(&download, path));
    }
}

/* Builds that share a library share its units, so one package may do for several. */
static struct dbgfs_error *fetch_package(struct dbgfs_resolver *resolver,
                                         const struct dbgfs_key *key)
{
    struct dbgfs_error *error = absent();
    struct dbgfs_id build;
    for (size_t position = 0;
         unit_owners_next(&resolver->unit_owners, &key->id, &position, &build);) {
        struct dbgfs_error *outcome = fetch_root(resolver, &build, DEBUGINFOD_DWP);
        if (!outcome && !is_indexed_unit(resolver, key)) {
            fetch_other_packages(resolver, &build);
            if (!is_indexed_unit(resolver, key))
                continue;
        }
        if (!outcome || error->code == DBGFS_ABSENT) {
            dbgfs_error_free(error);
            error = TAKE(outcome);
        }
        dbgfs_error_free(outcome);
        if (!error)
            break;
    }
    return error;
}

static struct dbgfs_error *fetch_key(struct dbgfs_resolver *resolver, const struct dbgfs_key *key)
{
    switch (key->kind) {
    case DBGFS_KEY_DEBUGINFO:
    case DBGFS_KEY_SUPPLEMENT:
    case DBGFS_KEY_DEBUGLINK:
        return fetch_root(resolver, &key->id, DEBUGINFOD_DEBUGINFO);
    case DBGFS_KEY_EXECUTABLE:
        return fetch_root(resolver, &key->id, DEBUGINFOD_EXECUTABLE);
    case DBGFS_KEY_GSYM:
        return fetch_root(resolver, &key->id, DEBUGINFOD_GSYM);
    case DBGFS_KEY_UNIT:
        return fetch_package(resolver, key);
    default:
        return absent();
    }
}

struct dbgfs_error *stores_fetch(struct dbgfs_resolver *resolver, const struct dbgfs_key *key)
{
    if (key->beside || !dbgfs_has_remote(resolver))
        return absent();
    return unless_unlisted(resolver, fetch_key(resolver, key));
}

struct dbgfs_error *stores_get(struct dbgfs_resolver *resolver, const struct dbgfs_id *build,
                               enum debuginfod_kind kind, const char *name,
                               struct dbgfs_blob **blob)
{
    if (build->size == 0 || !dbgfs_has_remote(resolver))
        return absent();
    TRY(classify_sites(resolver));
    AUTO_FREE char *path = debuginfod_path(build, kind, name);
    AUTO_CLAIM struct claim *claim = downloads_claim(resolver, path);
    AUTO_DOWNLOAD struct download download = {0};
    TRY(unless_unlisted(resolver, obtain(resolver, &(struct want){*build, kind, path}, &download)));
    *blob = TAKE(download.blob);
    return NULL;
}
