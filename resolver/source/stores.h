/* Stores: servers and buckets that cannot be listed, but answer by ID. */
#pragma once

#include "net/debuginfod.h"
#include "state.h"

/*
 * Asks the stores for a key that no other source could answer, and lists what they send among the
 * sources, so that a second search finds it. DBGFS_ABSENT only if every remote source has answered,
 * now or a moment ago, and no store has it.
 */
struct dbgfs_error *stores_fetch(struct dbgfs_resolver *resolver, const struct dbgfs_key *key);

/*
 * One file of a build, from the cache or else from the first store that has it. `name` is as for
 * debuginfod_path. A source file or section has no ID to check.
 */
struct dbgfs_error *stores_get(struct dbgfs_resolver *resolver, const struct dbgfs_id *build,
                               enum debuginfod_kind kind, const char *name,
                               struct dbgfs_blob **blob);
