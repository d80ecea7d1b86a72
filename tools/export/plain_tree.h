/* The tree as plain files, for where there is no FUSE. Its paths are those of a mount. */
#pragma once

#include "dbgfs/closure.h"
#include "dbgfs/sourcecode.h"
#include "export/tally.h"

struct plain_tree_plan {
    struct texts files; /* Programs, whose libraries come too, cores and recordings. */
    bool skips_others;  /* Pass over any other kind of file, rather than fail. */
    const char *directory;
    bool skips_sources;
    enum dbgfs_reach reach; /* For source files. */
};

/*
 * Writes the files' debug information and sources, and the sysroot of each that is itself a source.
 * It creates the directory if need be, and replaces nothing. Every thread that it starts has ended
 * when it returns. Adds a line to `problems` for each file that it could not write, and goes on.
 */
struct dbgfs_error *plain_tree_write(const struct dbgfs_options *options,
                                     const struct plain_tree_plan *plan, struct texts *problems);

/* The same, given the closure of the plan's files. */
struct dbgfs_error *plain_tree_fill(struct dbgfs_resolver *resolver,
                                    const struct dbgfs_options *options,
                                    const struct plain_tree_plan *plan,
                                    const struct dbgfs_closure *closure, struct tally *tally);
