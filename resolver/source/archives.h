/* Files on a server, as the roots of a site that is not a store. */
#pragma once

#include "source/site.h"

/*
 * Asks the server what the URL names, and sets the site's nature and roots. Offline or after a
 * failure, the roots are those that were last seen, by any run.
 */
void archives_list(struct site *site, struct inventory *inventory);

/* Opens a root to be read by ranges, or else downloads it. */
struct dbgfs_error *archives_open(struct site *site, const char *root_path,
                                  struct dbgfs_blob **blob);

/* Names one version of a file whose server gives versions. */
struct digest archives_key(const struct site *site, const char *path,
                           const struct remote_info *info);

static inline bool archives_has_version(const struct remote_info *info)
{
    return *info->version && info->size != UINT64_MAX;
}

/* Downloads a whole file into the cache. Without a version, its bytes name it. */
struct dbgfs_error *archives_download(struct site *site, const char *path, const struct root *root,
                                      struct dbgfs_blob **blob);
