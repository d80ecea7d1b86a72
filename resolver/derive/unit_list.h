/* The split units that a debug file names, cached so that listing them does not unpack it again. */
#pragma once

#include "dbgfs/resolver.h"

/* Gives each skeleton's ID, name and directory. Clear `skeletons` either way. */
struct dbgfs_error *unit_list_get(struct dbgfs_resolver *resolver, const struct dbgfs_file *file,
                                  struct skeletons *skeletons);
