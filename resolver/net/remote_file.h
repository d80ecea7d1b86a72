/* A remote file, read in parts by Range requests. */
#pragma once

#include "net/remote.h"

/*
 * Makes one request, which fills `info`. If the server has no ranges, this succeeds and sets
 * `*reader` to NULL: use remote_download. Otherwise the file is the extent
 * {.fd = -1, .size = info->size, .reader = *reader}.
 *
 * The reader keeps up to 64 MiB, reads further ahead the longer reading stays sequential, and
 * fails with DBGFS_STALE once the file has changed. `remote` and `watch` must outlive it; the
 * watch cancels every read, and counts the bytes fetched.
 */
struct dbgfs_error *remote_file_open(struct remote *remote, const char *path,
                                     struct net_watch *watch, struct remote_info *info,
                                     struct reader **reader);
