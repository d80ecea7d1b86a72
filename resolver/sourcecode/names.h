/* The names in a debug file's line tables. Reading them inflates its DWARF, so they are cached. */
#pragma once

#include "sourcecode/source_files.h"
#include "state.h"

/* `supplement` may be NULL. Clear `names`, which starts zeroed, either way. */
struct dbgfs_error *names_read(struct dbgfs_resolver *resolver, const struct dbgfs_file *debug,
                               const struct dbgfs_file *supplement, struct source_files *names);
