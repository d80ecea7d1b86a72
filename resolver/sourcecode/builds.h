/* The source files of many builds, kept together since the recent blobs are few. */
#pragma once

#include "dbgfs/sourcecode.h"

struct builds {
    VECTOR_FIELDS(struct dbgfs_sourcecode *);
    struct ends ends;          /* Of all their files. */
    struct dbgfs_blob *holder; /* Private. */
};

/* Sorts `debug_files`. Leaves out repeats, and those that are gone or damaged. */
struct dbgfs_error *builds_open(struct dbgfs_resolver *resolver, struct dbgfs_files *debug_files,
                                struct builds **builds);

/*
 * Opens the builds in the sources that may be rivals of `debug`. They are listed again only after
 * the catalog has changed.
 */
struct dbgfs_error *builds_open_rivals(struct dbgfs_resolver *resolver,
                                       const struct dbgfs_file *debug, struct builds **builds);

void builds_release(struct builds *builds);
DEFINE_AUTO(struct builds, builds_release)
#define AUTO_BUILDS AUTO(builds_release)
