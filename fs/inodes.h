/*
 * The inodes that the kernel knows. A file's inode is bound to the first blob that it settles to.
 * When the answer changes, the inode is retired and the path gets another, so that no cached page
 * is ever stale.
 */
#pragma once

#include "tree.h"

#include <uthash.h>

/* `number`, `path` and `shape` never change. */
struct inode {
    uint64_t number;
    char *path;
    enum shape shape;

    uint64_t lookups;
    VECTOR(struct dbgfs_blob *) opens;
    bool is_retired;
    bool is_bound;
    struct digest identity;
    struct stat attributes;
    int64_t settled_at;
    UT_hash_handle by_number;
    UT_hash_handle by_path;
};

struct inodes {
    pthread_mutex_t lock;
    struct inode *by_number;
    struct inode *by_path;
    uint64_t last_number;
};

/* What the kernel is told, and for how long it may believe that. */
struct description {
    uint64_t number;
    struct stat attributes;
    double seconds;
};

/* `inodes` starts zeroed. */
void inodes_start(struct inodes *inodes);
void inodes_clear(struct inodes *inodes);

/* Counts one reference to the inode at `path`, which is made if there is none of this shape. */
struct description inodes_look_up(struct inodes *inodes, const char *path, enum shape shape);
void inodes_forget(struct inodes *inodes, uint64_t number, uint64_t count);

/* A copy of the inode's path, or NULL if there is no such inode. */
char *inodes_path(struct inodes *inodes, uint64_t number, enum shape *shape);

/* Whether the inode can be described without settling it. */
bool inodes_describe(struct inodes *inodes, uint64_t number, struct description *description);

/* Takes what the inode's path has settled to, or NULL for nothing. False if it is now retired. */
bool inodes_settle(struct inodes *inodes, uint64_t number, const struct answer *answer,
                   struct description *description);

/* The inode takes over a hold on `blob` for each open file, until that is closed. */
void inodes_open(struct inodes *inodes, uint64_t number, struct dbgfs_blob *blob);
void inodes_close(struct inodes *inodes, uint64_t number, struct dbgfs_blob *blob);

/* The number that `stat` and listings show for a path that is not bound. */
uint64_t inode_serial(const char *path);
