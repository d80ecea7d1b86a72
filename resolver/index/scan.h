/* Indexing one root file, as far as a quest needs. */
#pragma once

#include "index/quest.h"

enum depth {
    DEPTH_SURVEY, /* Identify the file, and read its metadata. */
    DEPTH_SCAN,   /* Also go through its members, unless its metadata lists them. */
    DEPTH_FULL,   /* Go through its members in any case. */
};

/* Damage goes to the catalog, and is no failure. Call quest_flush before relying on the result. */
struct dbgfs_error *index_root(struct quest *quest, const struct dbgfs_file *root,
                               enum depth depth);
