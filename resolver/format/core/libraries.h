/* The shared libraries that a program would load, found without running anything. */
#pragma once

#include "base/text.h"

struct library_search {
    const char *root;         /* The directory that stands for "/", or NULL. */
    const char *library_path; /* As LD_LIBRARY_PATH, or NULL. */
};

/* Paths are absolute, and relative to the root: `root_open` opens them. */
struct library {
    char *name;      /* As DT_NEEDED or PT_INTERP gives it. */
    char *needed_by; /* The path of the first file that asks for it. */
    char *path;      /* As the dynamic linker would open it, or NULL if it is missing. */
    char *real_path; /* With links resolved, or NULL if it is missing. */
};

struct libraries {
    VECTOR_FIELDS(struct library);
};

/*
 * Lists the interpreter, then the libraries in the order of loading, each once. `program` is a
 * path under the root. Clear `libraries`, which starts zeroed, either way.
 */
struct dbgfs_error *libraries_find(const char *program, const struct library_search *search,
                                   struct libraries *libraries);
void libraries_clear(struct libraries *libraries);
#define AUTO_LIBRARIES CLEANUP(libraries_clear)
