/* A private directory for one command's tree. */
#pragma once

#include "dbgfs/error.h"

/* Makes one whose path needs no quoting in any debugger, after clearing away dead runs' mounts. */
struct dbgfs_error *place_make(char **path);

/* Whether every debugger takes this path as it is, in any command. */
bool needs_no_quoting(const char *path);
