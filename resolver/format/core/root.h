/* Opening a path that untrusted input names, perhaps under another root directory. */
#pragma once

#include "base/file.h"

/*
 * Opens a regular file for reading; a device or pipe is refused unopened. Links and ".." stay
 * below `root`, unless that is NULL. `real_path`, unless NULL, gets the path with links resolved,
 * as seen from `root`; free it either way. Fails with DBGFS_ABSENT if there is no such regular
 * file.
 */
struct dbgfs_error *root_open(const char *root, const char *path, int *fd, char **real_path);

/* The same, but gives a path by which this process can open the file again. */
struct dbgfs_error *root_locate(const char *root, const char *path, int *fd, char **disk_path);
