/* Going through the source files of many builds, several at a time. */
#pragma once

#include "dbgfs/closure.h"
#include "dbgfs/sourcecode.h"
#include "export/tally.h"

struct source_walk {
    struct dbgfs_resolver *resolver;
    VECTOR(const struct dbgfs_file *) debug_files; /* Those without DWARF are passed over. */
    enum dbgfs_reach reach;
    /* Called for each file that is found, on several threads. Its error ends the walk. */
    struct dbgfs_error *(*visit)(void *context, const struct dbgfs_sourcecode *code,
                                 const struct dbgfs_source_file *file,
                                 const struct dbgfs_source_text *text);
    void *context;
    struct tally *tally; /* Takes the failures to list or find files. */
};

/* Adds the debug files of a closure, which must outlive the walk. */
void source_walk_add_closure(struct source_walk *walk, const struct dbgfs_closure *closure);

struct dbgfs_error *source_walk_run(const struct source_walk *walk);
void source_walk_clear(struct source_walk *walk);
#define AUTO_SOURCE_WALK CLEANUP(source_walk_clear)
