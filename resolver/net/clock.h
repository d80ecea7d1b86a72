/* Time for deadlines, in milliseconds on a clock that never steps. */
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <time.h>

enum {
    SECOND = 1000,
    TICK = 25, /* How often a wait looks at its deadline and its cancel flag. */
};

static inline int64_t clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * SECOND + now.tv_nsec / 1000000;
}

static inline int64_t clock_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

static inline struct timespec clock_next_tick(clockid_t clock)
{
    const int64_t then = clock_read(clock) + TICK;
    return (struct timespec){.tv_sec = then / SECOND, .tv_nsec = then % SECOND * 1000000};
}

/* Waits for `condition`, for one tick at most. */
static inline void clock_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    const struct timespec until = clock_next_tick(CLOCK_MONOTONIC);
    pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &until);
}
