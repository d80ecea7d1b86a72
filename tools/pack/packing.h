/* A recording that is being put together. */
#pragma once

#include "base/output_file.h"
#include "dbgfs/closure.h"
#include "pack/core_options.h"

struct packing {
    struct dbgfs_resolver *resolver;
    struct core_options options;
    bool skips_sources;
    char *spool_path; /* Nameless files are made in its directory. */

    struct manifest manifest;
    VECTOR(struct dbgfs_blob *) blobs; /* One for each member. */
    json_t *indexes;                   /* Of the members, by their blobs' identities. */
    VECTOR(struct output_file) spools;
    struct file_position source_spool; /* Copies of source files, which saves a descriptor each. */
};

void packing_clear(struct packing *packing);

/* An empty file, open until the end, that has no name. */
struct dbgfs_error *packing_spool(struct packing *packing, int *fd);

/* These give a member's index. Bytes that are in already only get the further role. */
size_t packing_add_blob(struct packing *packing, struct dbgfs_blob *blob, enum member_role role,
                        const char *path);
struct dbgfs_error *packing_add_source(struct packing *packing, struct dbgfs_blob *blob,
                                       const char *path, size_t *index);

/* `id` may be NULL. */
void packing_add_gap(struct packing *packing, enum member_role role, const char *path,
                     const struct dbgfs_id *id, const char *reason);

/* Shows progress if standard error is a terminal. */
struct dbgfs_error *packing_write(struct packing *packing, int fd);

/*
 * Adds a target with the closure's modules from `first` to before `end`, and all that they need.
 * `core` is NULL for programs.
 */
struct dbgfs_error *packing_add_target(struct packing *packing, const struct dbgfs_closure *closure,
                                       const struct dbgfs_core *core, size_t first, size_t end);

/* Adds a core, program, recording or rr trace, or for "-" what standard input holds. */
struct dbgfs_error *packing_add_input(struct packing *packing, const char *input);
struct dbgfs_error *packing_add_process(struct packing *packing, pid_t pid);

/* What is missing, on standard error. */
void summary_print_gaps(const struct manifest *manifest);
/* What went in, a line at a time. */
void summary_print_members(const struct manifest *manifest,
                           void (*print)(const char *format, ...) DBGFS_PRINTF(1));
