/* Showing split units where the compiler wrote them, for clients that look nowhere else. */
#pragma once

#include "base/text.h"
#include "client.h"

/*
 * For the programs among `files`, enters a mount namespace in which each unit that is gone is a
 * link into `tree`. Where that cannot be done it says so, and changes nothing.
 */
void build_tree_show(enum client client, const struct texts *files, const char *tree);
