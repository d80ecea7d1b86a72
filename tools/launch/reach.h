/* The ways in which a command is given the tree. */
#pragma once

#include "command.h"
#include "launch/daemon.h"

/* Starts zeroed but for `daemon.lifeline`, which is -1. */
struct reach {
    char *tree; /* Where the command finds it. */
    bool is_mounted;
    struct daemon daemon;
    const struct texts *files;
};

/* What is known of the command. */
struct reach_needs {
    const char *command;       /* For messages. */
    bool has_options;          /* So it can be pointed at any directory. */
    bool attaches;             /* So a user namespace would be in its way. */
    const struct texts *files; /* The programs and cores on its command line. */
};

/*
 * Takes the least intrusive way that works: a private mount; a mount at /usr/lib/debug, in a
 * namespace; or, where it cannot mount, plain files in either place, for `files` alone.
 */
struct dbgfs_error *reach_open(struct reach *reach, struct dbgfs_options *options,
                               const struct reach_needs *needs);
void reach_close(struct reach *reach);
