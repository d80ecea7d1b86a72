/* Writing builds to a store, whose layout is in docs/export.md. */
#pragma once

#include "export/offer.h"

struct build_ids {
    VECTOR_FIELDS(struct dbgfs_id);
};

/* Adds every build in the sources. What they hold and a store cannot goes to the tally. */
struct dbgfs_error *store_list_builds(struct dbgfs_resolver *resolver, struct build_ids *ids,
                                      struct tally *tally);

/* The message for a file without a build ID. */
char *store_lack_of_id(const char *file);

struct store_plan {
    struct build_ids ids; /* They may repeat. */
    bool skips_sources;
    /* These are all the builds in the sources: look for clashes among them, and name what is left.
     */
    bool is_thorough;
};

/* Writes all that the sources hold of these builds. It stops early only if the store fails. */
struct dbgfs_error *store_write(const struct store *store, const struct store_plan *plan);
