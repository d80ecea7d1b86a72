/*
 * The resolver turns a key into a file in the sources, and a file into a blob.
 *
 * Any thread may call any function. Calls wait for the true answer, indexing and unpacking only as
 * much as that takes. DBGFS_ABSENT says that the sources do not hold the thing; no other error
 * does.
 */
#pragma once

#include "base/text.h"
#include "dbgfs/blob.h"
#include "dbgfs/file.h"
#include "dbgfs/program.h"

#define DBGFS_SYSTEM_DIRECTORY "/usr/lib/debug"
#define DBGFS_CONTROL_DIRECTORY ".dbgfs" /* At the top of every mount. */

struct dbgfs_options {
    struct texts sources; /* Each must exist. The system's debug directory comes after them. */
    bool named_only;      /* Leave out the system's directory and the environment's servers. */
    const char *cache_directory;
    uint64_t cache_limit;
    bool trust;       /* Let scripts through. */
    bool offline;     /* Make no request. */
    bool public_only; /* Leave out the files that other users could not read. */
    /* Give out a large member while it is unpacked. The resolver must then never be closed. */
    bool serves_early;
    /* The real path of a directory that is about to be mounted over, or NULL. */
    const char *mountpoint;
    /* Told once of each problem with a source, from any thread. May be NULL. */
    void (*report)(const char *message);
    /* Told how far downloads are, by one thread at a time. A NULL `what` ends it. May be NULL. */
    void (*progress)(const char *what, uint64_t done, uint64_t total);
};

struct dbgfs_resolver;

/* Reads no source yet, and starts no thread. `options` must outlive the resolver. */
struct dbgfs_error *dbgfs_resolver_open(const struct dbgfs_options *options,
                                        struct dbgfs_resolver **resolver);
void dbgfs_resolver_close(struct dbgfs_resolver *resolver);
DEFINE_AUTO(struct dbgfs_resolver, dbgfs_resolver_close)
#define AUTO_RESOLVER AUTO(dbgfs_resolver_close)

/* Closes the files kept for reuse, and trims the cache. Returns whether no thread is at work. */
bool dbgfs_resolver_rest(struct dbgfs_resolver *resolver);

enum dbgfs_kind {
    DBGFS_KEY_DEBUGINFO,  /* By `id`. Failing a file with DWARF, one with a symbol table. */
    DBGFS_KEY_EXECUTABLE, /* By `id`. */
    DBGFS_KEY_GSYM,       /* By `id`. */
    DBGFS_KEY_SUPPLEMENT, /* By `id` if there is one, else by `name` if that is unique. */
    DBGFS_KEY_UNIT,       /* By `id`, a DWO id. `name` is a hint. */
    DBGFS_KEY_DEBUGLINK,  /* By `crc`, among the files with `name`, `id` or no ID. */
    DBGFS_KEY_NAME,       /* The one debug file or .dwo called `name`, if no other differs. */
    DBGFS_KEY_PATH,       /* The file or directory that a package installs at `name`. */
    DBGFS_KEY_MEMBER,     /* Any file whose path ends with `name`. */
    DBGFS_KEY_SIBLING,    /* The member called `name` in the very archive that holds `beside`. */
    DBGFS_KEY_CORE,       /* Any core. */
};

struct dbgfs_key {
    enum dbgfs_kind kind;
    struct dbgfs_id id;
    const char *name;
    uint32_t crc;
    const struct dbgfs_file *beside; /* If set, look only in the same outermost file. */
};

/* Finds the first file, in the order of the sources, that is proven to fit the key. */
struct dbgfs_error *dbgfs_find(struct dbgfs_resolver *resolver, const struct dbgfs_key *key,
                               struct dbgfs_file *file);

/* Finds a file again by its `key`. */
struct dbgfs_error *dbgfs_recall(struct dbgfs_resolver *resolver, const struct digest *key,
                                 struct dbgfs_file *file);

/* Replaces a link in an archive with what it leads to within the sources. */
struct dbgfs_error *dbgfs_follow(struct dbgfs_resolver *resolver, struct dbgfs_file *file);

struct dbgfs_candidate {
    struct dbgfs_file file;
    char *objection; /* Why it does not fit the key, or NULL. */
};

struct dbgfs_candidates {
    VECTOR_FIELDS(struct dbgfs_candidate);
};

/* Adds every file that fits the key or might be mistaken for one that does, in source order. */
struct dbgfs_error *dbgfs_find_all(struct dbgfs_resolver *resolver, const struct dbgfs_key *key,
                                   struct dbgfs_candidates *candidates);
void dbgfs_candidates_clear(struct dbgfs_candidates *candidates);
#define AUTO_CANDIDATES CLEANUP(dbgfs_candidates_clear)

enum dbgfs_form {
    DBGFS_ORIGINAL, /* Byte for byte. */
    DBGFS_READY,    /* As clients read it best, with the original's CRC. */
    DBGFS_AS_DWP,   /* A package of the units that its skeletons name. */
    DBGFS_AS_GSYM,
};

struct dbgfs_error *dbgfs_open(struct dbgfs_resolver *resolver, const struct dbgfs_file *file,
                               enum dbgfs_form form, struct dbgfs_blob **blob);

/* Finds and opens, passing over files that turn out damaged or changed. `file` may be NULL. */
struct dbgfs_error *dbgfs_get(struct dbgfs_resolver *resolver, const struct dbgfs_key *key,
                              enum dbgfs_form form, struct dbgfs_file *file,
                              struct dbgfs_blob **blob);

/* A GSYM that the sources hold for this build, or else one made from its debug file. */
struct dbgfs_error *dbgfs_get_gsym(struct dbgfs_resolver *resolver, const struct dbgfs_id *id,
                                   struct dbgfs_blob **blob);

/* What an ELF file in the sources says of itself. Clear `program` either way. */
struct dbgfs_error *dbgfs_program_of(struct dbgfs_resolver *resolver, const struct dbgfs_file *file,
                                     struct dbgfs_program *program);

/* The supplementary file that a debug file in the sources names. */
struct dbgfs_error *dbgfs_find_supplement(struct dbgfs_resolver *resolver,
                                          const struct dbgfs_file *debug, struct dbgfs_file *file);

/* Adds files on disk to the sources, after those that were named, leaving out any that are absent.
 */
void dbgfs_add_nearby(struct dbgfs_resolver *resolver, const struct texts *paths);

/* Adds one file on disk in the same way, and gives what the catalog makes of it. */
struct dbgfs_error *dbgfs_identify(struct dbgfs_resolver *resolver, const char *path,
                                   struct dbgfs_file *file);

/* How much indexing a listing may cost. */
enum dbgfs_effort {
    DBGFS_GLANCE, /* Metadata, and small archives. */
    DBGFS_FULL,
};

struct dbgfs_error *dbgfs_index(struct dbgfs_resolver *resolver, enum dbgfs_effort effort);

enum dbgfs_index {
    DBGFS_BY_ID,   /* Names are IDs in hex. */
    DBGFS_BY_UNIT, /* Names are DWO ids in hex. */
    DBGFS_BY_PATH, /* Names are paths below the debug directory. */
    DBGFS_BY_NAME, /* Names are the last components of paths. */
};

/* `file` is a container if only metadata gave the name. It must not call the resolver. */
typedef void dbgfs_lister(void *context, const char *name, const struct dbgfs_file *file);

/* Lists what is indexed so far under names that start with `prefix`, in no order. */
struct dbgfs_error *dbgfs_list(struct dbgfs_resolver *resolver, enum dbgfs_index index,
                               const char *prefix, dbgfs_lister *lister, void *context);

struct dbgfs_source_status {
    const char *name;
    bool is_missing;
    struct texts problems;
    struct texts notes; /* What was left out on purpose, such as links to directories. */
};

struct dbgfs_status {
    VECTOR(struct dbgfs_source_status) sources;
    struct texts work;
    uint64_t unpacked_bytes;
};

/* Clear `status`, which starts zeroed, either way. */
struct dbgfs_error *dbgfs_status(struct dbgfs_resolver *resolver, struct dbgfs_status *status);
void dbgfs_status_clear(struct dbgfs_status *status);
#define AUTO_STATUS CLEANUP(dbgfs_status_clear)
