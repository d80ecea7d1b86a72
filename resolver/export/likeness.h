/* Comparing two files. */
#pragma once

#include "base/file.h"

/* Whether the sizes and both ends are equal, which tells large files apart at little cost. */
struct dbgfs_error *extents_look_alike(struct extent a, struct extent b, bool *are_alike);

/* Whether two files with one ID prove to be of different builds. Only ELF files can. */
struct dbgfs_error *builds_differ(struct extent a, struct extent b, bool *differ);

/* Frees an error that is the input's fault, and passes on any other. */
struct dbgfs_error *forgive_damage(struct dbgfs_error *error);
