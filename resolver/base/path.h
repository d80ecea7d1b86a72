/* Paths as text. Nothing here touches a filesystem. */
#pragma once

#include "base/text.h"

/* The last component, in place. */
const char *path_base(const char *path);

/* All but the last component: "" if there is only one, "/" for a child of the root. */
char *path_parent(const char *path);

/* `name` if that is absolute or `directory` is empty, else `directory`/`name`. */
char *path_join(const char *directory, const char *name);

/* Resolves ".", ".." and repeated slashes as if below a root, and gives no leading slash. */
char *path_confine(const char *path);

/* What follows `directory` and a slash in `path`, "" if they are equal, else NULL. */
const char *path_below(const char *path, const char *directory);

/* The first component of `*path`, which moves past it and the slashes after it. */
char *path_shift(const char **path);
