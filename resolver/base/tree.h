/* Directories on disk. */
#pragma once

#include "base/text.h"

#include <sys/stat.h>

/* Creates a directory and its missing parents. */
struct dbgfs_error *directory_make(const char *path, mode_t mode);

/* Adds the names in a directory, sorted, without "." and "..". `at` is as for openat. */
struct dbgfs_error *directory_names(int at, const char *path, struct texts *names);

/* Removes a directory with all that is in it, following no link and entering no mount. */
void directory_remove(const char *path);

/*
 * Whether every user may enter each directory above a real path. Those from `mountpoint` down are
 * looked at through the descriptor `covered`, unless that is -1.
 */
bool path_is_public(const char *real, const char *mountpoint, int covered);

/* A path by which this process reaches an open file, or what is `below` an open directory. */
char *descriptor_link(int fd, const char *below);

/* The path with links resolved, as the kernel has it for an open file; or NULL. */
char *descriptor_path(int fd);

/* A link's target, or NULL. */
char *link_read(const char *path);

/* `path` from the root, with its links left as they are. */
char *path_absolute(const char *path);
