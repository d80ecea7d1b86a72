/* Running a command so that it finds the tree. */
#pragma once

#include "command.h"

struct launch_plan {
    const char *command;
    char *const *arguments; /* Ended by NULL. */
    /* A core, recording or trace for a debugger to open, or NULL for any among its arguments. */
    const char *core;
    size_t number; /* Of the core in that file, from 1; or 0. */
};

/* Sets the invocation's status to the command's. */
struct dbgfs_error *launch(struct invocation *invocation, const struct launch_plan *plan);
