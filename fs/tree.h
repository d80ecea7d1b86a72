/*
 * The tree that a mount shows, as paths. It knows nothing of FUSE.
 *
 * A path has no leading slash; "" is the top. Asking for its shape never waits. Settling it finds
 * out the truth, however long that takes.
 */
#pragma once

#include "dbgfs/resolver.h"

enum shape {
    SHAPE_ABSENT,
    SHAPE_DIRECTORY,
    SHAPE_FILE,
    SHAPE_LINK, /* Until it is settled, this may also turn out to be a directory. */
};

struct answer {
    enum shape shape;
    char *target;            /* Of a link. */
    struct dbgfs_blob *blob; /* Of a file. */
    mode_t mode;             /* Permission bits, or 0 for the usual ones. */
    time_t modified;         /* Or 0. */
    bool is_live;            /* The file is made anew for each reader. */
};

void answer_clear(struct answer *answer);
#define AUTO_ANSWER CLEANUP(answer_clear)

struct tree;

/* `covered` is the directory under the mount point, or -1. All three must outlive the tree. */
struct tree *tree_create(struct dbgfs_resolver *resolver, const struct dbgfs_options *options,
                         int covered);
void tree_destroy(struct tree *tree);
DEFINE_AUTO(struct tree, tree_destroy)

enum shape tree_shape(struct tree *tree, const char *path);

/* Whether the path's shape can never change. */
bool tree_is_fixed(const char *path);

struct request {
    struct tree *tree;
    const char *path;
    pid_t caller; /* The asking thread, or 0 if that cannot be told. */
    uid_t user;
    gid_t group;
};

/* Fails with DBGFS_ABSENT if there is nothing at the path. Clear `answer` either way. */
struct dbgfs_error *tree_settle(const struct request *request, struct answer *answer);

struct child {
    char *name;
    enum shape shape;
};

struct children {
    VECTOR_FIELDS(struct child);
};

/* Adds the first component of `path`, as a directory if more follow. */
void children_add(struct children *children, const char *path, enum shape shape);
void children_clear(struct children *children);

/* Lists what is indexed in a directory, sorted. It fetches and builds nothing. */
struct dbgfs_error *tree_list(struct tree *tree, const char *path, struct children *children);
