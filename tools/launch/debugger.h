/* What is known of a command line, and the options that point a debugger at a tree. */
#pragma once

#include "base/text.h"
#include "client.h"

/* Which debugger a command's first word runs, if any. */
enum client debugger_identify(const char *word);

/* Whether the debugger is told to attach to a process, which it cannot from a user namespace. */
bool debugger_attaches(char *const *words);

/* Adds the options that make the debugger look in `tree` first. They go before the user's. */
void debugger_point(enum client client, const char *tree, bool trust, struct texts *options);

/* Adds the options that have the debugger run one command before it loads any file. */
void debugger_add_setting(enum client client, struct texts *options, const char *format, ...)
    DBGFS_PRINTF(3);
