/* Which of the files that builds name a file in a source tree is, where no checksum tells. */
#pragma once

#include "sourcecode/hunt.h"

/* A guess that a file in the sources is the hunt's file, because their paths end alike. */
struct guess {
    const struct dbgfs_file *file;
    size_t shared; /* How many of their last components are equal. */
    bool is_whole; /* That is all of the DWARF's path. */
    /* What comes before those components: each is empty or ends with a slash. */
    char *built_in;
    char *found_in;
};

struct guess guess_make(const struct dbgfs_source_file *named, const struct dbgfs_file *file);
void guess_clear(struct guess *guess);

/*
 * Whether the tree is this build's by other signs: it holds the debug file, or another of the
 * build's files where the guess would put that. A sign that `rival` shares does not count, unless
 * that is NULL.
 */
struct dbgfs_error *guess_is_backed(const struct hunt *hunt, const struct guess *guess,
                                    const struct dbgfs_sourcecode *rival, bool *is_backed);

/* DBGFS_ABSENT if the file may as well be another of this build's files, or another build's. */
struct dbgfs_error *guess_check_rivals(const struct hunt *hunt, const struct guess *guess);
