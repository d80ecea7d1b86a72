/*
 * The split programs that each process was last seen to read. A debugger keeps every unit open, so
 * looking at its files again for each of thousands of units would take quadratic time.
 */
#pragma once

#include "caller.h"

enum {
    READER_COUNT = 32
};

struct reader_memory {
    pid_t process;
    int64_t seen_at;
    struct caller_programs programs;
};

/* Starts zeroed. */
struct readers {
    pthread_mutex_t lock;
    struct reader_memory recent[READER_COUNT];
};

void readers_note(struct readers *readers, pid_t thread, const struct caller_programs *programs);

/* Adds what was noted of the thread's process in the last second. */
void readers_recall(struct readers *readers, pid_t thread, struct caller_programs *programs);

void readers_clear(struct readers *readers);
