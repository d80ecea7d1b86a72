/* Which of two different files for one place in a store is the better. */
#pragma once

#include "net/debuginfod.h"

enum verdict {
    VERDICT_KEEP,    /* What is held is as good. */
    VERDICT_REPLACE, /* It is worse, or of no use. */
    VERDICT_MERGE,   /* Each package has units that the other lacks. */
    VERDICT_CLASH,   /* They are of different builds. */
};

struct dbgfs_error *verdict_reach(enum debuginfod_kind kind, const struct dbgfs_id *id,
                                  struct extent held, struct extent offered, enum verdict *verdict);

/* Writes the units of both packages to the empty file `fd`. */
struct dbgfs_error *packages_merge(struct extent held, struct extent offered, int fd);
