/* Waiting in short ticks. Times are in milliseconds. */
#pragma once

#include "base/clock.h"

#include <pthread.h>

enum {
    SECOND = 1000,
    TICK = 25, /* How often a wait looks at its deadline and its cancel flag. */
};

/* Waits for `condition`, for one tick at most. */
static inline void clock_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    const struct timespec until = clock_after(TICK);
    pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &until);
}
