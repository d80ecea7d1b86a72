/* Source files: below each build's directory, and in .sources for all builds at once. */
#pragma once

#include "area.h"

/* The directory of a build's source files, in buildid/<id> and in .files/<key>. */
#define BUILD_SOURCES "source"
#define FILE_SOURCES ".source"

/* Notes that a client reads this file, so that .sources answers for it if it holds DWARF. */
void sources_notice(struct tree *tree, const struct dbgfs_file *file);

/* Settles a place below a debug file's directory of source files. */
struct dbgfs_error *sources_settle(const struct request *request, const struct dbgfs_file *debug,
                                   const char *place, struct answer *answer);

/* Lists the directories that the DWARF names there, and those of its files that are at hand. */
struct dbgfs_error *sources_list(struct tree *tree, const struct dbgfs_file *debug,
                                 const char *place, struct children *children);
