/* Unpacking a member that spreads over several blocks of an xz file. */
#pragma once

#include "dbgfs/resolver.h"

/* The member that is given out while it is unpacked. One at a time bounds the memory. */
struct early_member {
    pthread_mutex_t lock;
    struct dbgfs_blob *blob;
};

/* A hold on the early member if it has this key, or NULL. It is cached before it stops being that.
 */
struct dbgfs_blob *early_member_get(struct early_member *early, const struct digest *key);

/*
 * Leaves `*blob` NULL unless `outer` is a plain xz file on this machine, and the member spreads
 * over its blocks. Where the options allow, the blob comes at once, and its readers wait only for
 * the blocks that they need.
 */
struct dbgfs_error *spread_unpack(struct dbgfs_resolver *resolver, struct dbgfs_blob *outer,
                                  const struct dbgfs_file *file, struct dbgfs_blob **blob);
