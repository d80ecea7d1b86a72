/* A live process, as /proc and ptrace show it. */
#pragma once

#include "base/file.h"

#include <sys/types.h>

/* `file_load` of /proc/`pid`/`name`. */
struct dbgfs_error *process_file_load(pid_t pid, const char *name, struct buffer *bytes);

/* The value of a line of /proc/`pid`/status, in a new string; "" if there is none. */
char *process_status(pid_t pid, const char *key);

struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint32_t flags; /* PF_R, PF_W and PF_X. */
    char *path;     /* "" for anonymous memory, or a name in brackets. */
    bool is_shared;
    bool is_huge;
    bool is_written;  /* It has pages of its own, in memory or in swap. */
    bool is_excluded; /* Device memory, or marked MADV_DONTDUMP. */
};

struct mappings {
    VECTOR_FIELDS(struct mapping);
};

/* Reads "maps" or "smaps"; only the latter tells the last three facts. */
struct dbgfs_error *mappings_read(pid_t pid, const char *name, struct mappings *mappings);
void mappings_clear(struct mappings *mappings);
#define AUTO_MAPPINGS CLEANUP(mappings_clear)

struct stopped_thread {
    pid_t id;
    int signal; /* That it was about to take. */
};

/* The main thread comes first, unless it has ended. */
struct stopped_threads {
    VECTOR_FIELDS(struct stopped_thread);
};

/*
 * Stops every thread. Call `threads_resume` either way, from the same thread. A thread that did not
 * stop in time is let go only when the calling thread ends.
 */
struct dbgfs_error *threads_stop(pid_t pid, struct stopped_threads *threads);
void threads_resume(struct stopped_threads *threads);
