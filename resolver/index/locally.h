/* Looking for a file without asking the stores, whose answer may be a large download. */
#pragma once

#include "dbgfs/resolver.h"

/* As dbgfs_find, but a file with one of `other_roles` also fits. Any failure counts as a miss. */
bool find_locally(struct dbgfs_resolver *resolver, const struct dbgfs_key *key,
                  unsigned other_roles, struct dbgfs_file *file);
