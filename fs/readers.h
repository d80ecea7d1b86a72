/*
 * The last view of each process that asks. A debugger keeps its libraries and units open, so
 * looking at all of them again for each of its requests would take quadratic time.
 */
#pragma once

#include "view.h"

enum {
    READER_COUNT = 32
};

struct reader_memory {
    pid_t process;
    struct view *view;
};

/* Starts zeroed. */
struct readers {
    pthread_mutex_t lock;
    struct reader_memory recent[READER_COUNT];
};

/* A hold on a view of the caller from the last second, or NULL. */
struct view *readers_recall(const struct request *request);

/* A hold on a view of the caller as it is now. */
struct view *readers_look(const struct request *request);

void readers_clear(struct readers *readers);
