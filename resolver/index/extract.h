/* Getting at the bytes of a file in the sources. */
#pragma once

#include "state.h"

/* Opens it where it is, or else unpacks it into the cache. */
struct dbgfs_error *extract(struct dbgfs_resolver *resolver, const struct dbgfs_file *file,
                            struct dbgfs_blob **blob);
