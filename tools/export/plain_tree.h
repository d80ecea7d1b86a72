/* The tree as plain files, for where there is no FUSE. Its paths are those of a mount. */
#pragma once

#include "dbgfs/resolver.h"

struct plain_tree_plan {
    struct texts files; /* Programs, whose libraries come too, cores and recordings. */
    bool skips_others;  /* Pass over any other kind of file, rather than fail. */
    const char *directory;
};

/*
 * Writes the files' debug information and sources, and all of sysroot/, creating the directory if
 * need be. It replaces nothing that is there. Every thread that it starts has ended when it
 * returns. Adds a line to `problems` for each file that should be there and is not, and goes on.
 */
struct dbgfs_error *plain_tree_write(const struct dbgfs_options *options,
                                     const struct plain_tree_plan *plan, struct texts *problems);
