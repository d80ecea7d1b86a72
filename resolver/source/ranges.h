/* A file on a server, read in chunks that stay in the cache for later runs. */
#pragma once

#include "source/site.h"

/*
 * Makes no request if the first chunk is cached. DBGFS_ABSENT if the server gives no ranges or no
 * version. Reads fail with DBGFS_STALE once the server's file is not `root`.
 */
struct dbgfs_error *ranges_open(struct site *site, const char *path, const struct root *root,
                                struct dbgfs_blob **blob);
