/*
 * Modules that are resolved together. Each step runs for all of them in parallel, and the files on
 * disk that it points to become sources at once, since every addition lists all of those again.
 */
#pragma once

#include "closure/part.h"

enum {
    BATCH_WIDTH = 16 /* Most of the time may go to waiting for servers. */
};

struct batch {
    struct dbgfs_resolver *resolver;
    struct dbgfs_closure *closure;
    const struct dbgfs_core *core; /* Whose modules they are, or NULL. */
    size_t first;                  /* They are the closure's modules from here on. */
    struct elf core_elf;           /* Open if the core could be read. */
    pthread_mutex_t lock;          /* Guards `nearby`, and the closure's descriptors. */
    struct texts nearby;
};

typedef struct dbgfs_error *module_step(struct batch *batch, struct dbgfs_module *module);

struct dbgfs_error *batch_run(struct batch *batch, module_step *step);
void batch_clear(struct batch *batch);
#define AUTO_BATCH CLEANUP(batch_clear)

/* Makes the ELF file at `path` a source after this step: the one under the root, and the one here.
 */
void batch_add_nearby(struct batch *batch, const char *path);
/* The same for a file on this machine alone. */
void batch_add_disk_file(struct batch *batch, const char *path);

/* Finds each module's own file: on disk first, then in the recording and the sources. */
module_step match_on_disk, match_interpreter, match_in_sources;

/* Seeks what the modules need, once their own files are known. */
struct dbgfs_error *batch_seek_debug_files(struct batch *batch);
