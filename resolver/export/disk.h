/* Writing files, whose names come from untrusted input, below a directory on disk. */
#pragma once

#include "base/output_file.h"
#include "dbgfs/blob.h"

/*
 * Gives the path of `name` below `directory`, and creates the directories between them. ".." stays
 * below `directory`, and no link is followed: what is in the way fails with DBGFS_CORRUPT.
 */
struct dbgfs_error *disk_prepare(const char *directory, const char *name, char **path);

/* Passes on the outcome of reading `blob`, or gives DBGFS_CORRUPT if the blob has changed. */
struct dbgfs_error *blame_change(struct dbgfs_error *error, struct dbgfs_blob *blob);

/* Starts `file`, with the blob's bytes in it. A core holds secrets, so it gets mode 0600. */
struct dbgfs_error *disk_copy(struct dbgfs_blob *blob, const char *path, mode_t mode,
                              struct output_file *file);

/* DBGFS_ABSENT if nothing has this path, and DBGFS_CORRUPT if what has it is no regular file. */
struct dbgfs_error *disk_open(const char *path, struct dbgfs_blob **blob);

/* The error for errno. A name that is too long spoils no other file, so that is DBGFS_LIMIT. */
struct dbgfs_error *disk_failure(const char *path);
