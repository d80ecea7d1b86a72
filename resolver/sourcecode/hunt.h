/* The search for one source file, which get.c leads. */
#pragma once

#include "dbgfs/sourcecode.h"
#include "state.h"

struct hunt {
    struct dbgfs_resolver *resolver;
    const struct dbgfs_sourcecode *code;
    const struct dbgfs_source_file *file;
    enum dbgfs_reach reach;
    bool has_namesakes;
    struct dbgfs_candidates namesakes;
    struct dbgfs_source_text found; /* The hunt is over once this has a blob. */
    char *objection;                /* To the first file that was passed over. */
};

/* Fills `namesakes`, once, with the files in the sources that have the same base name. */
struct dbgfs_error *hunt_list_namesakes(struct hunt *hunt);

void hunt_object(struct hunt *hunt, const char *origin, const char *format, ...) DBGFS_PRINTF(3);

/* Turns an error that is the fault of one file into an objection. Returns any other. */
struct dbgfs_error *hunt_excuse(struct hunt *hunt, struct dbgfs_error *error);

/* Each of these looks in one kind of place. To find nothing is no error. */
typedef struct dbgfs_error *hunt_step(struct hunt *hunt);
hunt_step hunt_own_recording, hunt_recordings, hunt_exports, hunt_client_caches, hunt_trees,
    hunt_stores;

struct dbgfs_error *source_texts_equal(const struct dbgfs_source_text *a,
                                       const struct dbgfs_source_text *b, bool *are_equal);

/* Whether a recording or a store holds the file for one build in particular. */
bool is_filed_by_build(const struct dbgfs_file *file);
