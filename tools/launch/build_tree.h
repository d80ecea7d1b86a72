/* Showing split units where the compiler wrote them, for clients that look nowhere else. */
#pragma once

#include "base/text.h"
#include "client.h"
#include "dbgfs/program.h"

/* Whether this client would miss some of the program's units below a debug directory. */
bool build_tree_is_needed(enum client client, const struct dbgfs_program *program);

/*
 * For the programs among `files`, enters a mount namespace in which each unit that is gone is a
 * link into `tree`. Where that cannot be done it says so, and changes nothing.
 */
void build_tree_show(enum client client, const struct texts *files, const char *tree);
