/* The options that set a debugger up for its subjects, from their sysroot. */
#pragma once

#include "launch/subjects.h"

struct session {
    enum client client;
    const struct subjects *subjects;
    const char *tree;
    const char *sysroot; /* In the tree. Neither path needs quoting. */
    bool is_mounted;
    bool trust;
};

/* Says what the sysroot lacks. Fails if there is none. */
struct dbgfs_error *session_check(const struct session *session);

bool session_has(const struct session *session, const char *name);

/* Adds the options that let the debugger list source files. It does not touch the sysroot. */
void session_show_sources(const struct session *session, struct texts *options);

/* Adds those that open the core with the sysroot's files alone. May rewrite `arguments`. */
void session_open_core(const struct session *session, struct texts *options,
                       struct texts *arguments);
