/* The closure of a program: every file that debugging it takes, and where each is or was sought. */
#pragma once

#include "dbgfs/resolver.h"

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

/* A program or library. */
struct dbgfs_module {
    char *path;      /* NULL if only its ID is known. */
    bool is_on_disk; /* At `path`. */
    struct dbgfs_id id;
    struct dbgfs_program program; /* From its own file, if that is at hand. */
    struct dbgfs_program debug;   /* From its debug file, if that needs further files. */
    VECTOR(struct dbgfs_part) parts;
};

struct dbgfs_closure {
    bool is_thorough; /* Set it to search every source even after a find, and so to see clashes. */
    VECTOR(struct dbgfs_module) modules;
};

void dbgfs_closure_clear(struct dbgfs_closure *closure);
#define AUTO_CLOSURE CLEANUP(dbgfs_closure_clear)

/* Adds a program on disk. What a debugger would find near it counts as found. */
struct dbgfs_error *dbgfs_closure_add_program(struct dbgfs_resolver *resolver, const char *path,
                                              struct dbgfs_closure *closure);

/* Adds a build by its ID. `path`, which may be NULL, only names it. */
void dbgfs_closure_add_id(struct dbgfs_resolver *resolver, const struct dbgfs_id *id,
                          const char *path, struct dbgfs_closure *closure);

/* The first part of this kind, or NULL. */
const struct dbgfs_part *dbgfs_module_part(const struct dbgfs_module *module,
                                           enum dbgfs_part_kind kind);
