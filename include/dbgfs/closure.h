/*
 * The closure of a program or core: every file that debugging it takes, and where each is or was
 * sought.
 */
#pragma once

#include "dbgfs/sourcecode.h"
#include "recording/recording.h"

/* Something to debug that a file holds: a core, or a program that was packed without one. */
struct dbgfs_core {
    struct dbgfs_blob *blob; /* The core's bytes; NULL for a recorded program. */
    struct dbgfs_file file;  /* Whose bytes they are. */
    struct core contents;    /* The modules, and what could not be identified. */

    /* The rest is zero unless it is in a recording, which `container` keeps open. */
    struct recording *recording;
    const struct recorded_target *recorded;
    struct dbgfs_blob *container;
    struct dbgfs_file container_file;
};

struct dbgfs_cores {
    VECTOR_FIELDS(struct dbgfs_core);
};

/*
 * Adds what `path` holds: a core, compressed or not, the cores in an archive, or the targets of a
 * recording. The file becomes a source, and no other is searched. DBGFS_ABSENT if it holds none.
 */
struct dbgfs_error *dbgfs_cores_open(struct dbgfs_resolver *resolver, const char *path,
                                     struct dbgfs_cores *cores);
void dbgfs_cores_clear(struct dbgfs_cores *cores);

/* A member of the recording that `core` is in, by its index in the manifest. */
struct dbgfs_error *dbgfs_recorded_file(struct dbgfs_resolver *resolver,
                                        const struct dbgfs_core *core, size_t member,
                                        struct dbgfs_file *file);

enum dbgfs_part_kind {
    DBGFS_PART_EXECUTABLE,
    DBGFS_PART_DEBUGINFO,
    DBGFS_PART_SUPPLEMENT,
    DBGFS_PART_UNIT,
};

struct dbgfs_part {
    enum dbgfs_part_kind kind;
    struct dbgfs_id id; /* That was sought, or none. */
    char *name;         /* By which the program knows it, or NULL. */
    bool is_found;
    struct dbgfs_file file;
    struct dbgfs_candidates rejected;
    char *failure; /* If a source could not be searched, why; else NULL. */
};

/* A program or library. Its first part is its own file, but the vDSO has no parts. */
struct dbgfs_module {
    char *path;      /* NULL if only its ID is known. */
    char *disk_path; /* Where its own file is on this machine, or NULL. */
    struct dbgfs_id id;
    enum module_kind kind;
    enum module_match match;          /* Why its own file was taken. */
    const struct core_module *mapped; /* What its core says of it, or NULL. The core owns this. */
    struct dbgfs_program program;     /* From its own file, if that is at hand. */
    struct dbgfs_program debug;       /* From its debug file, if that needs further files. */
    VECTOR(struct dbgfs_part) parts;
};

struct dbgfs_closure {
    /* Settings. */
    bool is_thorough;       /* Search every source even after a find, and so see clashes. */
    bool skips_libraries;   /* Of a program that `dbgfs_closure_add_path` is given. */
    const char *executable; /* The program of the cores, or NULL. */
    /*
     * The directory that was "/" to the process, or NULL. Whoever names it vouches for its files:
     * they are taken also where the core has nothing to compare them with.
     */
    const char *root;
    pid_t process; /* The live process that the core was taken of, or 0. */

    VECTOR(struct dbgfs_module) modules; /* In the order of adding; a core's as it lists them. */
    struct dbgfs_cores cores;            /* Those that `dbgfs_closure_add_path` opened. */
    struct texts problems;               /* What could not be identified; for the user. */
    VECTOR(int) descriptors;             /* Private. */
};

void dbgfs_closure_clear(struct dbgfs_closure *closure);
#define AUTO_CLOSURE CLEANUP(dbgfs_closure_clear)

/* Adds whatever `path` is: a program with its libraries, or all that `dbgfs_cores_open` finds. */
struct dbgfs_error *dbgfs_closure_add_path(struct dbgfs_resolver *resolver, const char *path,
                                           struct dbgfs_closure *closure);

/*
 * Adds every module of `core`, which must outlive the closure. A module's own file is its member of
 * the recording; else the file at its path, if the ID or, for want of one, the dumped pages match;
 * else one from the sources. Fails if `executable` is not the core's program.
 */
struct dbgfs_error *dbgfs_closure_add_core(struct dbgfs_resolver *resolver,
                                           const struct dbgfs_core *core,
                                           struct dbgfs_closure *closure);

/* Adds programs on disk, without libraries. What a debugger would find near one counts as found. */
struct dbgfs_error *dbgfs_closure_add_programs(struct dbgfs_resolver *resolver,
                                               const struct texts *paths,
                                               struct dbgfs_closure *closure);
struct dbgfs_error *dbgfs_closure_add_program(struct dbgfs_resolver *resolver, const char *path,
                                              struct dbgfs_closure *closure);

/* Adds a build by its ID. `path`, which may be NULL, only names it. */
void dbgfs_closure_add_id(struct dbgfs_resolver *resolver, const struct dbgfs_id *id,
                          const char *path, struct dbgfs_closure *closure);

/* The first part of this kind, or NULL. */
const struct dbgfs_part *dbgfs_module_part(const struct dbgfs_module *module,
                                           enum dbgfs_part_kind kind);

/* gdb needs this library for thread-local variables. Only the one beside the C library fits. */
#define DBGFS_THREAD_DB "libthread_db.so.1"
bool dbgfs_module_is_libc(const struct dbgfs_module *module);

/* One of the source files that a module's DWARF names. */
struct dbgfs_module_source {
    const char *path;
    struct dbgfs_source_text text; /* Without a blob if it is missing. */
    struct dbgfs_error *error;     /* Why it is missing. */
    bool is_withheld;              /* A file is at its path, but was not taken. */
};

typedef struct dbgfs_error *dbgfs_source_visitor(void *context,
                                                 const struct dbgfs_module_source *source);

/*
 * Visits the module's source files in order. Each comes from the sources, or else from the path
 * that the DWARF gives, by the rules in docs/recordings.md.
 */
struct dbgfs_error *dbgfs_module_sources(struct dbgfs_resolver *resolver,
                                         const struct dbgfs_closure *closure,
                                         const struct dbgfs_module *module, enum dbgfs_reach reach,
                                         dbgfs_source_visitor *visit, void *context);
