/* The options that help to find a core's files. */
#pragma once

#include "command.h"

enum {
    KEY_EXECUTABLE = 0x2000,
    KEY_ROOT,
};

/* clang-format off */
#define CORE_OPTIONS \
    {"exe", KEY_EXECUTABLE, "PROGRAM", 0, "The core's program, if it cannot be matched", 0}, \
    {"root", KEY_ROOT, "DIRECTORY", 0, "The directory that was / to the process", 0}
/* clang-format on */

struct core_options {
    const char *executable;
    const char *root;
};

/* As a command's `take_option`. */
bool core_options_take(const struct invocation *invocation, struct core_options *options, int key,
                       const char *value);

/* The resolver opens a URL only if it is among the sources. Call this before opening one. */
void add_urls_as_sources(struct invocation *invocation);
