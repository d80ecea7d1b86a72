/* Time for deadlines and freshness. */
#pragma once

#include <stdint.h>
#include <time.h>

/* Milliseconds on a clock that never steps. */
static inline int64_t clock_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* The moment that is `ms` from now on CLOCK_MONOTONIC. */
static inline struct timespec clock_after(int64_t ms)
{
    const int64_t then = clock_ms() + ms;
    return (struct timespec){then / 1000, then % 1000 * 1000000};
}

static inline void clock_sleep(int64_t ms)
{
    nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000}, NULL);
}
