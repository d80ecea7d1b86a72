#include "source/site.h"

#include "source/archives.h"
#include "source/downloads.h"
#include "source/roots.h"

#include <inttypes.h>

enum {
    FRESH_MS = 5000
};

struct site *site_for(const struct dbgfs_resolver *resolver, const struct remote *remote)
{
    const struct digest sought = remote_identity(remote);
    VECTOR_EACH(source, &resolver->sources) {
        struct site *site = site_of(*source);
        if (!site)
            continue;
        const struct digest identity = remote_identity(site->remote);
        if (digest_equal(&identity, &sought))
            return site;
    }
    return NULL;
}

uint64_t sites_received(const struct dbgfs_resolver *resolver)
{
    uint64_t received = 0;
    VECTOR_EACH(source, &resolver->sources)
        received += site_of(*source) ? site_of(*source)->received : 0;
    return received;
}

struct hasher site_hasher(const struct site *site, const char *purpose, const char *path)
{
    const struct digest identity = remote_identity(site->remote);
    struct hasher hasher = hasher_start();
    hasher_add(&hasher, &identity, sizeof identity);
    hasher_add_text(&hasher, purpose);
    hasher_add_text(&hasher, path);
    return hasher;
}

struct digest site_key(const struct site *site, const char *purpose, const char *path)
{
    struct hasher hasher = site_hasher(site, purpose, path);
    return hasher_finish(&hasher);
}

char *site_root_path(const struct site *site, const char *path)
{
    const char *name = site->source->name;
    return text_format("%s%s%s", name, *path && !text_ends_with(name, "/") ? "/" : "", path);
}

const char *site_relative_path(const struct site *site, const char *root_path)
{
    const char *rest = root_path + strlen(site->source->name);
    return rest + (*rest && !text_ends_with(site->source->name, "/"));
}

bool site_find_root(struct site *site, const char *root_path, struct root *root)
{
    LOCK(&site->lock);
    const struct root *known = roots_find(&site->roots, root_path);
    if (known)
        *root = (struct root){.key = known->key, .size = known->size};
    return known != NULL;
}

void site_drop_root(struct site *site, const char *root_path)
{
    LOCK(&site->lock);
    struct root *known = roots_find(&site->roots, root_path);
    if (!known)
        return;
    free(known->path);
    const struct root *last = &site->roots.items[--site->roots.count];
    memmove(known, known + 1, (size_t)(last - known) * sizeof *known);
    source_expire(site->source);
}

static void insert_root(struct site *site, const struct root *root)
{
    LOCK(&site->lock);
    VECTOR_PUSH(&site->roots, (struct root){0});
    struct root *place = &site->roots.items[site->roots.count - 1];
    for (; place > site->roots.items && roots_by_path(place - 1, root) > 0; place--)
        *place = place[-1];
    *place = (struct root){root->key, text_copy(root->path), root->size};
}

struct dbgfs_error *site_add_root(struct site *site, const struct root *root)
{
    struct root known;
    if (site_find_root(site, root->path, &known) && digest_equal(&known.key, &root->key))
        return NULL;
    site_drop_root(site, root->path);
    LOCK(&site->source->lock);
    TRY(source_list_one(site->source, root));
    insert_root(site, root);
    return NULL;
}

bool site_set_roots(struct site *site, struct roots *roots)
{
    VECTOR_SORT(roots, roots_by_path);
    LOCK(&site->lock);
    bool differs = roots->count != site->roots.count;
    for (size_t i = 0; i < roots->count && !differs; i++)
        differs = !digest_equal(&roots->items[i].key, &site->roots.items[i].key);
    roots_clear(&site->roots);
    site->roots = TAKE(*roots);
    return differs;
}

void site_note(struct site *site, const char *path, const struct dbgfs_error *outcome)
{
    if (outcome && outcome->code == DBGFS_CANCELLED)
        return;
    char *failure = NULL;
    if (outcome && outcome->code != DBGFS_ABSENT && outcome->code != DBGFS_STALE) {
        /* Without the file's name, so that a dead server is reported once. */
        AUTO_FREE char *file = site_root_path(site, path);
        const char *cause = text_after(outcome->message, file);
        failure = cause ? text_format("%s%s", site->source->name, cause)
                        : text_format("%s: %s", site->source->name, outcome->message);
    }
    LOCK(&site->lock);
    if (failure && !site->failure)
        resolver_report(site->source->resolver, failure);
    free(site->failure);
    site->failure = failure;
}

struct dbgfs_error *site_blame(struct site *site, const char *path, struct dbgfs_error *error)
{
    site_note(site, path, error);
    AUTO_FREE char *file = site_root_path(site, path);
    const char *rest = error ? text_after(error->message, file) : NULL;
    const char *cause = rest ? text_after(rest, ": ") : NULL;
    if (cause)
        memmove(error->message, cause, strlen(cause) + 1);
    return site_reported(error);
}

struct dbgfs_error *site_failure(struct site *site)
{
    LOCK(&site->lock);
    return site->failure ? site_reported(dbgfs_error_new(DBGFS_SYSTEM, "%s", site->failure)) : NULL;
}

struct dbgfs_error *site_refuse_offline(const struct site *site, const char *root_path)
{
    const char *cause = "offline, and the cache lacks what is wanted of it";
    AUTO_FREE char *message = text_format("%s: %s", root_path, cause);
    resolver_report(site->source->resolver, message);
    return site_reported(dbgfs_error_new(DBGFS_SYSTEM, "%s", cause));
}

void site_keep(struct site *site, struct digest key, const void *bytes, size_t size)
{
    struct cache *cache = site->source->resolver->cache;
    AUTO_DRAFT struct draft draft = {0};
    if (!dbgfs_failed(draft_start(cache, &draft)) &&
        !dbgfs_failed(file_write(draft.fd, 0, bytes, size)))
        dbgfs_error_free(draft_commit(cache, &draft, key, NULL));
}

static bool is_remembered_store(const struct site *site)
{
    const struct digest key = site_key(site, "store", "");
    AUTO_BLOB struct dbgfs_blob *mark = cache_get(site->source->resolver->cache, &key);
    return mark != NULL;
}

void site_remember_store(struct site *site)
{
    if (!is_remembered_store(site))
        site_keep(site, site_key(site, "store", ""), "", 1);
}

static struct dbgfs_error *start(struct source *source, const char *text)
{
    struct remote *remote = NULL;
    TRY(remote_open(source->resolver->net, text, &remote));
    struct site *site = source->state = NEW(struct site);
    site->source = source;
    site->remote = remote;
    source->name = text_copy(remote_name(remote));
    return NULL;
}

static void stop(void *state)
{
    struct site *site = state;
    remote_close(site->remote);
    roots_clear(&site->roots);
    free(site->failure);
    free(site);
}

/* A file behind a login page or a refusal looks like a store, until the server relents. */
static void reconsider(struct site *site)
{
    if (!site->is_classified || is_remembered_store(site))
        return;
    enum remote_kind kind = REMOTE_TREE;
    if (dbgfs_failed(remote_classify(site->remote, NULL, &kind))) {
        site->is_doubted = true;
    } else if (kind == REMOTE_FILE) {
        site->kind = kind;
        site->nature = NATURE_ARCHIVES;
    }
}

static void list(struct source *source, struct inventory *inventory)
{
    struct site *site = source->state;
    if (site->nature == NATURE_UNKNOWN && is_remembered_store(site))
        site->nature = NATURE_STORE;
    if (site->nature == NATURE_STORE && atomic_exchange(&site->is_doubted, false))
        reconsider(site);
    if (site->nature != NATURE_STORE)
        archives_list(site, inventory);
    LOCK(&site->lock);
    roots_add_all(&inventory->roots, &site->roots);
}

static struct dbgfs_error *open_root(struct source *source, const char *path,
                                     struct dbgfs_blob **blob)
{
    struct site *site = source->state;
    return (site->nature == NATURE_ARCHIVES ? archives_open : downloads_open)(site, path, blob);
}

static void describe(struct source *source, struct dbgfs_source_status *status)
{
    struct site *site = source->state;
    const uint64_t received = site->received;
    if (received > 0)
        VECTOR_PUSH(&status->notes,
                    text_format("%s: %" PRIu64 " bytes downloaded", source->name, received));
    LOCK(&site->lock);
    if (site->failure)
        texts_add(&status->problems, site->failure);
}

const struct source_kind site_source = {.claims = remote_is_url,
                                        .start = start,
                                        .stop = stop,
                                        .list = list,
                                        .open = open_root,
                                        .fresh_ms = FRESH_MS,
                                        .describe = describe,
                                        .is_remote = true};
