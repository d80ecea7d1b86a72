/* Comparing two files. */
#pragma once

#include "base/file.h"

struct dbgfs_error *extents_are_equal(struct extent a, struct extent b, bool *are_equal);

/* Whether two files with one ID prove to be of different builds. Only ELF files can. */
struct dbgfs_error *builds_differ(struct extent a, struct extent b, bool *differ);

/* Frees an error that is the input's fault, and passes on any other. */
struct dbgfs_error *forgive_damage(struct dbgfs_error *error);
