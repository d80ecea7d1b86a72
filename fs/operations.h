/* The FUSE operations: a thin layer from inodes to the tree. */
#pragma once

#include "inodes.h"
#include "waits.h"

/* The session's user data. */
struct filesystem {
    struct tree *tree;
    struct inodes inodes;
    struct waits waits;
    void (*report)(const char *message);
};

extern const struct fuse_lowlevel_ops operations;
