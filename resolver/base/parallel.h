/* Running work on several threads. */
#pragma once

#include "dbgfs/error.h"

#include <pthread.h>
#include <stddef.h>

/* How many threads can usefully run at once. */
size_t parallel_width(void);

typedef struct dbgfs_error *parallel_job(void *context, size_t index);

/*
 * Calls `job` for each index below `count`, in rising order of start, on this thread and others.
 * After a failure no further job starts. Returns the error of the lowest index that failed.
 */
struct dbgfs_error *parallel_for(size_t count, parallel_job *job, void *context);

/* The same on up to `width` threads, for jobs that mostly wait. */
struct dbgfs_error *parallel_for_wide(size_t count, size_t width, parallel_job *job, void *context);

/* Starts a thread that takes no signals. */
struct dbgfs_error *thread_start(pthread_t *thread, void *(*run)(void *), void *context);
