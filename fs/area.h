/* An area is a directory at the top of the tree, with the grammar of the paths in it. */
#pragma once

#include "covered.h"
#include "directories.h"
#include "misses.h"
#include "prefetch.h"
#include "programs.h"
#include "readers.h"
#include "scripts.h"
#include "sysroot/kept.h"
#include "tree.h"

struct tree {
    struct dbgfs_resolver *resolver;
    const struct dbgfs_options *options;
    struct covered covered;
    time_t started;
    struct directories directories;
    struct directories files; /* The same, for links that were found to be files. */
    pthread_mutex_t served_lock;
    struct dbgfs_files served; /* The debug files that clients have read. */
    struct programs programs;
    struct readers readers;
    struct sysroots sysroots;
    struct misses misses;
    struct prefetcher *prefetcher;
};

/* In each function `rest` is the path below the area, "" for the area itself. */
struct area {
    const char *name;
    bool is_listed;
    /* SHAPE_ABSENT leaves the path to the mirror. */
    enum shape (*shape)(const char *rest);
    /* For files and links. */
    struct dbgfs_error *(*settle)(const struct request *request, const char *rest,
                                  struct answer *answer);
    /* May be NULL. Names may repeat. */
    struct dbgfs_error *(*list)(struct tree *tree, const char *rest, struct children *children);
};

extern const struct area build_id_area, builds_area, files_area, programs_area, units_area,
    control_area, dsym_area, sysroot_area, sources_area, mirror_area;

/* Answers with a relative link to a path in the tree. */
struct dbgfs_error *answer_link(const struct request *request, struct answer *answer,
                                const char *format, ...) DBGFS_PRINTF(3);

/* Answers with a link to the ready form of this very file. */
struct dbgfs_error *answer_identity(const struct request *request, const struct dbgfs_file *file,
                                    struct answer *answer);

/* The ID that starts `*rest`, which moves past that component; or none. */
struct dbgfs_id shift_id(const char **rest);

/* The name of a debug file's ready form, in its build's directory. */
#define READY_DEBUG "ready.debug"
#define READY_PROGRAM "ready"
