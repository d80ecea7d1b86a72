/* The dbgfs mounts on this machine. */
#pragma once

#include "base/text.h"

/* Adds the path of each, whether or not its daemon lives. */
void mounts_list(struct texts *paths);

/* Whether the daemon of the mount at `path` is gone. */
bool mount_is_dead(const char *path);

/* The path with links resolved, even if it is a dead mount. NULL, with errno set, if there is none.
 */
char *mount_real_path(const char *path);

/* With `is_lazy` it detaches a mount that is in use, and does not fail for that. */
struct dbgfs_error *mount_remove(const char *path, bool is_lazy);
