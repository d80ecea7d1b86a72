/* Running a command as if it had been run directly. */
#pragma once

#include "dbgfs/error.h"

#include <sys/resource.h>

struct child_plan {
    char *const *words; /* Ended by NULL. */
    struct rlimit file_limit;
    /* Called in the child, just before the command. May be NULL. */
    void (*prepare)(void *context);
    void *context;
};

/* Passes on signals and stops until the command ends. `*wait_status` is as from waitpid. */
struct dbgfs_error *supervise(const struct child_plan *plan, int *wait_status);

/* Dies by the signal that ended the command, if one did. Else gives its exit status. */
int status_to_pass_on(int wait_status);
