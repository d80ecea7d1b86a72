/* A source: something that the user named, which holds a changing set of root files. */
#pragma once

#include "state.h"

/* What a source holds at one moment. */
struct inventory {
    struct roots roots;
    struct texts problems;
    struct texts notes;
    struct digest sole_root; /* Its key, if the source is one file. */
    bool is_missing;
    bool is_provisional; /* The source did not answer, so the next search asks again. */
};

struct source_kind {
    bool (*claims)(const char *text);
    /* Sets `name` and `state`. Fails if the source plainly does not exist. */
    struct dbgfs_error *(*start)(struct source *source, const char *text);
    void (*stop)(void *state);
    void (*list)(struct source *source, struct inventory *inventory);
    /* The blob's identity is the version that the root has now. */
    struct dbgfs_error *(*open)(struct source *source, const char *path, struct dbgfs_blob **blob);
    int64_t fresh_ms; /* How long a listing is believed. */
    /* If set, adds what is known of its health. It must not wait. */
    void (*describe)(struct source *source, struct dbgfs_source_status *status);
    bool is_remote; /* Listing it or opening a root may wait for a server. */
};

extern const struct source_kind local_source, nearby_source;

struct source {
    struct dbgfs_resolver *resolver;
    const struct source_kind *kind;
    size_t number;
    char *name;
    const char *given; /* Its entry in the options' sources, which may hold secrets, or NULL. */
    void *state;
    bool is_optional;     /* Nobody named it, so its absence is no problem. */
    atomic_uint listings; /* How often it was listed. */
    atomic_uint settled;  /* The listing whose every root is indexed, or listed by metadata. */
    atomic_uint versions; /* How often the listing changed. */
    atomic_uint glanced;  /* The version that DBGFS_GLANCE has seen. */
    atomic_size_t root_count;
    atomic_size_t surveyed_singly; /* Since the listing last changed. */
    atomic_bool is_reported;

    pthread_mutex_t lock;
    _Atomic int64_t fresh_until;
    unsigned epoch;
    struct digest fingerprint;

    pthread_mutex_t inventory_lock; /* Never held for long, unlike `lock`. */
    struct inventory inventory;     /* Without its roots, which the catalog has. */
};

/* Adds a source to the resolver. */
struct dbgfs_error *source_add(struct dbgfs_resolver *resolver, const char *text, bool is_optional);
struct source *source_append(struct dbgfs_resolver *resolver, const struct source_kind *kind,
                             bool is_optional);
void source_remove_last(struct dbgfs_resolver *resolver);

/* Brings the catalog's listing up to date, if that is due. */
struct dbgfs_error *source_refresh(struct source *source);
void source_expire(struct source *source);

/* Adds a root that the next listing will have too. The caller holds the source's lock. */
struct dbgfs_error *source_list_one(struct source *source, const struct root *root);

/* Opens the outermost file around `file`. DBGFS_STALE if that has changed. */
struct dbgfs_error *source_open_root(struct dbgfs_resolver *resolver, const struct dbgfs_file *file,
                                     struct dbgfs_blob **blob);

/* Opens a root on this machine. */
struct dbgfs_error *source_open_path(const char *path, struct dbgfs_blob **blob);

/* Notes a problem that lasts until the next listing, and reports it. */
void source_complain(struct source *source, const char *problem);

struct dbgfs_error *source_status(struct source *source, struct dbgfs_source_status *status);

/* Reports the problems that the user has not heard of. */
struct dbgfs_error *source_report(struct source *source);
