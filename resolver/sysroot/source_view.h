/* The source files of several builds in one directory, as a debugger's global settings need. */
#pragma once

#include "dbgfs/closure.h"
#include "dbgfs/sourcecode.h"
#include "sysroot/nodes.h"

/* One build's naming of a path. */
struct source_claim {
    const struct dbgfs_sourcecode *code;
    const struct dbgfs_source_file *file;
    size_t earlier; /* The claim to the same path before it, or SIZE_MAX. */
};

/* Starts zeroed, and never changes once it is filled. */
struct source_view {
    /*
     * For a bare core, its date; else 0. The files at the DWARF's own paths then stand in for those
     * that no source has, if `pack` would take them and no later date speaks against them.
     */
    time_t dumped_at;
    bool hides_host_files;
    pthread_mutex_t lock;
    bool is_filled;
    struct node exact;    /* SYSROOT_SOURCE */
    struct node searched; /* SYSROOT_SEARCH */
    VECTOR(struct dbgfs_sourcecode *) builds;
    VECTOR(struct source_claim) claims;
};

void source_view_clear(struct source_view *view);

/* Reads the modules' line tables, unless that was done. */
void source_view_fill(struct source_view *view, struct dbgfs_resolver *resolver,
                      const struct dbgfs_closure *closure);

/* Opens the file of a claim. DBGFS_ABSENT unless each earlier claim gives the same bytes. */
struct dbgfs_error *source_view_open(const struct source_view *view,
                                     struct dbgfs_resolver *resolver, size_t claim,
                                     struct dbgfs_blob **blob);

/*
 * Whether a claim that cannot be opened needs an empty file in its place. A debugger that finds
 * none goes on to what this machine has at the DWARF's path, or in the working directory.
 */
bool source_view_must_hide(const struct source_view *view, size_t claim);
