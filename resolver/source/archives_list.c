#include "source/archives.h"

#include "format/cursor.h"
#include "net/s3.h"
#include "net/url.h"

enum {
    MAX_OBJECTS = 200000
};

struct listing {
    struct site *site;
    struct roots roots;
    bool has_directories;
    bool has_builds;
    size_t dotted; /* Objects whose keys no URL can name. */
};

static void listing_clear(struct listing *listing)
{
    roots_clear(&listing->roots);
}

static void add_root(struct listing *listing, const char *path, struct digest key, uint64_t size)
{
    VECTOR_PUSH(&listing->roots, (struct root){key, site_root_path(listing->site, path), size});
}

/* Nothing tells when such a file changes, so a run downloads it once, or again at a new size. */
static struct dbgfs_error *list_unversioned(struct listing *listing, uint64_t size)
{
    struct site *site = listing->site;
    struct root root;
    if (!site->has_listed || !site_find_root(site, site->source->name, &root) ||
        (size != UINT64_MAX && size != root.size)) {
        AUTO_BLOB struct dbgfs_blob *blob = NULL;
        TRY(archives_download(site, "", NULL, &blob));
        root = (struct root){.key = blob->identity, .size = blob->extent.size};
    }
    add_root(listing, "", root.key, root.size);
    return NULL;
}

static struct dbgfs_error *list_file(struct listing *listing)
{
    struct remote_info info;
    TRY(remote_stat(listing->site->remote, "", NULL, &info));
    if (!archives_has_version(&info))
        return list_unversioned(listing, info.size);
    add_root(listing, "", archives_key(listing->site, "", &info), info.size);
    return NULL;
}

static struct dbgfs_error *take_object(void *context, const struct s3_entry *entry)
{
    struct listing *listing = context;
    listing->has_directories |= entry->directory;
    listing->has_builds |= text_equal(entry->path, "buildid/");
    if (listing->roots.count == MAX_OBJECTS)
        return dbgfs_error_new(DBGFS_LIMIT, "more than %d objects; name a longer prefix",
                               MAX_OBJECTS);
    if (entry->directory || entry->info.size == 0)
        return NULL;
    if (url_has_dots(entry->path))
        listing->dotted++;
    else
        add_root(listing, entry->path, archives_key(listing->site, entry->path, &entry->info),
                 entry->info.size);
    return NULL;
}

static void warn_if_anonymous(const struct site *site)
{
    if (remote_has_credentials(site->remote))
        return;
    AUTO_FREE char *message =
        text_format("%s: no AWS keys were found; unless the store is public, it will seem empty",
                    site->source->name);
    resolver_report(site->source->resolver, message);
}

/* A prefix is a store if it has a store's directory, or if it may be read but not listed. */
static struct dbgfs_error *list_prefix(struct listing *listing, enum nature *nature)
{
    struct remote *remote = listing->site->remote;
    struct dbgfs_error *error = s3_list(remote, "", false, NULL, take_object, listing);
    const bool is_denied = dbgfs_error_catch(&error, DBGFS_ABSENT);
    if (is_denied)
        warn_if_anonymous(listing->site);
    if (is_denied || (!error && listing->has_builds)) {
        *nature = NATURE_STORE;
        roots_clear(&listing->roots);
        return NULL;
    }
    TRY(error);
    if (listing->has_directories) {
        roots_clear(&listing->roots);
        TRY(s3_list(remote, "", true, NULL, take_object, listing));
    }
    *nature = listing->roots.count > 0 ? NATURE_ARCHIVES : NATURE_UNKNOWN;
    return NULL;
}

static struct dbgfs_error *ask_server(struct listing *listing)
{
    struct site *site = listing->site;
    if (!site->is_classified)
        TRY(remote_classify(site->remote, NULL, &site->kind));
    site->is_classified = true;
    enum nature nature = site->kind == REMOTE_FILE ? NATURE_ARCHIVES : NATURE_STORE;
    if (site->kind == REMOTE_FILE)
        TRY(list_file(listing));
    else if (remote_is_bucket(site->remote))
        TRY(list_prefix(listing, &nature));
    site->nature = nature;
    return NULL;
}

/* Each root as its key, its size and its path. */
static void remember_roots(struct site *site)
{
    AUTO_BUFFER struct buffer bytes = {0};
    LOCK(&site->lock);
    VECTOR_EACH(root, &site->roots) {
        const char *path = site_relative_path(site, root->path);
        const uint64_t size = htole64(root->size);
        buffer_append(&bytes, &root->key, sizeof root->key);
        buffer_append(&bytes, &size, sizeof size);
        buffer_append(&bytes, path, strlen(path) + 1);
    }
    site_keep(site, site_key(site, "listing", ""), bytes.items, bytes.count);
}

static void recall_roots(struct site *site)
{
    const struct digest name = site_key(site, "listing", "");
    AUTO_BLOB struct dbgfs_blob *kept = cache_get(site->source->resolver->cache, &name);
    AUTO_BUFFER struct buffer bytes = {0};
    if (!kept || dbgfs_failed(extent_load(kept->extent, 0, kept->extent.size, &bytes)))
        return;
    CLEANUP(listing_clear) struct listing listing = {.site = site};
    struct cursor cursor = cursor_over_buffer(&bytes, ORDER_LITTLE);
    for (const uint8_t *start; (start = cursor_take(&cursor, sizeof(struct digest)));) {
        struct digest key;
        memcpy(&key, start, sizeof key);
        const uint64_t size = cursor_u64(&cursor);
        add_root(&listing, cursor_string(&cursor), key, size);
    }
    if (listing.roots.count > 0)
        site->nature = NATURE_ARCHIVES;
    site_set_roots(site, &listing.roots);
}

void archives_list(struct site *site, struct inventory *inventory)
{
    const char *name = site->source->name;
    if (site->nature == NATURE_UNKNOWN)
        recall_roots(site);
    if (site->source->resolver->options->offline) {
        if (site->nature == NATURE_UNKNOWN)
            VECTOR_PUSH(&inventory->notes,
                        text_format("%s: offline, and the cache knows nothing of it", name));
        return;
    }
    CLEANUP(listing_clear) struct listing listing = {.site = site};
    struct dbgfs_error *error = ask_server(&listing);
    site_note(site, "", error);
    if (error && error->code != DBGFS_ABSENT) {
        inventory->is_provisional = true;
    } else {
        site->has_listed = true;
        inventory->is_missing = error || site->nature == NATURE_UNKNOWN;
        if (inventory->is_missing)
            VECTOR_PUSH(&inventory->problems, error ? text_copy(error->message)
                                                    : text_format("%s: nothing is there", name));
        if (listing.dotted > 0)
            VECTOR_PUSH(&inventory->problems,
                        text_format("%s: left out objects with \".\" or \"..\" in their paths: %zu",
                                    name, listing.dotted));
        if (site_set_roots(site, &listing.roots))
            remember_roots(site);
    }
    dbgfs_error_free(error);
}
