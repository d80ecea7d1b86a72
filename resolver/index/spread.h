/* Unpacking a member that spreads over several blocks of an xz file. */
#pragma once

#include "state.h"

/*
 * Leaves `*blob` NULL if the member is not of that kind. Where the options allow, the blob comes at
 * once, its readers wait only for the blocks that they need, and the work takes over `*claim`.
 */
struct dbgfs_error *spread_unpack(struct dbgfs_resolver *resolver, struct dbgfs_blob *outer,
                                  const struct dbgfs_file *file, struct claim **claim,
                                  struct dbgfs_blob **blob);
