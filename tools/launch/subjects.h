/* What a command line gives a debugger to debug. */
#pragma once

#include "base/text.h"
#include "client.h"

/* Starts zeroed. */
struct subjects {
    char *core;    /* A core, or a file that may hold one; or NULL. */
    bool is_plain; /* The debugger can read `core` where it is. */
    char *program; /* Or NULL. */
};

void subjects_clear(struct subjects *subjects);

/* Sets the core, which may also be a URL or an rr trace. */
void subjects_set_core(struct subjects *subjects, const char *path);

/* Finds those that are not set yet among a debugger's arguments, and takes the core out of them. */
void subjects_find(enum client client, struct texts *arguments, struct subjects *subjects);

/* Adds the file that a word names, also after "--option=", if that is a program or a core. */
void binaries_add(const char *word, struct texts *paths);
