/* The directory under the mount point. */
#pragma once

#include "tree.h"

/* In the control directory: the covered files whose own names are taken by links. */
#define COVERED_DIRECTORY "covered"

struct covered {
    int fd;         /* -1 holds nothing. */
    bool is_shared; /* So what other users could not reach is left out. */
};

enum shape covered_shape(const struct covered *covered, const char *path);
struct dbgfs_error *covered_settle(const struct covered *covered, const char *path,
                                   struct answer *answer);
void covered_list(const struct covered *covered, const char *path, struct children *children);
