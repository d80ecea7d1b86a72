/* Copying from the tree to a directory, where nothing is ever replaced. Any thread may call. */
#pragma once

#include "export/names.h"
#include "export/tally.h"
#include "tree.h"

/* A large file that is written, to which any other name for the same bytes is a hard link. */
struct twin {
    struct digest identity;
    time_t modified;
    char *path;
};

struct copier {
    struct tree *tree;
    const char *directory;
    struct tally *tally;

    pthread_mutex_t lock;
    VECTOR(struct twin) twins;
};

void copier_clear(struct copier *copier);
#define AUTO_COPIER CLEANUP(copier_clear)

/* These fail only if the directory cannot be written. Other problems go to the tally. */

/* Copies what a name stands for, with what its links lead to. A name that is absent is no problem.
 */
struct dbgfs_error *copy_name(struct copier *copier, const struct name *name);
struct dbgfs_error *copy_blob(struct copier *copier, const char *path, struct dbgfs_blob *blob);
struct dbgfs_error *copy_directory(struct copier *copier, const char *path);
