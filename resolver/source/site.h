/* A source that is a URL: a store, one archive, or a bucket's prefix full of archives. */
#pragma once

#include "net/remote.h"
#include "source/source.h"

enum nature {
    NATURE_UNKNOWN, /* Its server has not told yet. */
    NATURE_STORE,
    NATURE_ARCHIVES,
};

struct site {
    struct source *source;
    struct remote *remote;
    _Atomic enum nature nature;
    _Atomic uint64_t received; /* Bytes. */
    atomic_bool has_listed;    /* The roots are this run's, and not known to be out of date. */
    atomic_bool is_doubted;    /* It failed as a store, so it may be a file after all. */

    /* Under the source's lock. */
    bool is_classified;
    enum remote_kind kind;

    pthread_mutex_t lock;
    struct roots roots; /* By path: a store's downloads in use, or the archives last seen. */
    char *failure;      /* Why its last request failed, or NULL. */
};

extern const struct source_kind site_source;

/* NULL for a local source. */
static inline struct site *site_of(const struct source *source)
{
    return source->kind == &site_source ? source->state : NULL;
}

/* The first site with the same URL and credentials, or NULL. */
struct site *site_for(const struct dbgfs_resolver *resolver, const struct remote *remote);

/* The bytes that all the sites have downloaded. */
uint64_t sites_received(const struct dbgfs_resolver *resolver);

/* Names something of this site in the cache. It differs between credentials. */
struct hasher site_hasher(const struct site *site, const char *purpose, const char *path);
struct digest site_key(const struct site *site, const char *purpose, const char *path);

/* From a path as remote.h takes it to a root's, and back. */
char *site_root_path(const struct site *site, const char *path);
const char *site_relative_path(const struct site *site, const char *root_path);

/* Gives the key and size of a root, but not its path. */
bool site_find_root(struct site *site, const char *root_path, struct root *root);

/* Lists one root at once, in place of any other with its path. */
struct dbgfs_error *site_add_root(struct site *site, const struct root *root);
void site_drop_root(struct site *site, const char *root_path);

/* Takes over `roots`, for the next listing. Returns whether they differ from those before. */
bool site_set_roots(struct site *site, struct roots *roots);

/* Records how a request for `path` ended, and reports a failure that is new. */
void site_note(struct site *site, const char *path, const struct dbgfs_error *outcome);

/* The same, and returns the error without the file's name, for a caller that adds it. */
struct dbgfs_error *site_blame(struct site *site, const char *path, struct dbgfs_error *error);

/* The failure of its last request, or NULL. */
struct dbgfs_error *site_failure(struct site *site);

/* The error for a request that `offline` forbids. */
struct dbgfs_error *site_refuse_offline(const struct site *site, const char *root_path);

/* Marks an error whose cause site_note has reported. NULL stays NULL. */
static inline struct dbgfs_error *site_reported(struct dbgfs_error *error)
{
    if (error)
        error->is_reported = true;
    return error;
}

/* Spares later runs the request that tells a store from an archive. */
void site_remember_store(struct site *site);

/* Keeps a few bytes in the cache. A failure costs only a request later. */
void site_keep(struct site *site, struct digest key, const void *bytes, size_t size);
