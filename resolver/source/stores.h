/* Stores: servers and buckets that cannot be listed, but answer by ID. */
#pragma once

#include "state.h"

/*
 * Asks the stores for a key that no other source could answer, and lists what they send among the
 * sources, so that a second search finds it. DBGFS_ABSENT if there is nothing new.
 */
struct dbgfs_error *stores_fetch(struct dbgfs_resolver *resolver, const struct dbgfs_key *key);
