/* Source files in an order that finds them by the end of their paths. */
#pragma once

#include "base/vector.h"

struct dbgfs_sourcecode;
struct dbgfs_source_file;

struct end {
    const struct dbgfs_sourcecode *code;
    const struct dbgfs_source_file *file;
};

/* Starts zeroed. The builds must outlive it. */
struct ends {
    VECTOR_FIELDS(struct end);
};

void ends_add(struct ends *ends, const struct dbgfs_sourcecode *code);
void ends_sort(struct ends *ends);

/* The part of sorted `ends` whose places have `tail` as their last components. It is no copy. */
struct ends ends_with(const struct ends *ends, const char *tail);
