/* Running a command so that it finds the tree. */
#pragma once

#include "command.h"

/* Runs `words`, which end with NULL, and sets the invocation's status to the command's. */
struct dbgfs_error *launch(struct invocation *invocation, char *const *words);
