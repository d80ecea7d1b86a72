/* Source files where the build left them, which is outside the sources. */
#pragma once

#include "dbgfs/sourcecode.h"

/*
 * Opens the file at the DWARF's own path, under `root` unless that is NULL, by the rules in
 * docs/recordings.md. DBGFS_ABSENT if there is none, DBGFS_CORRUPT if it is withheld.
 */
struct dbgfs_error *disk_source_open(struct dbgfs_resolver *resolver,
                                     const struct dbgfs_sourcecode *code, const char *root,
                                     const struct source_file *named,
                                     struct dbgfs_source_text *text);
