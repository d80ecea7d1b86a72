/*
 * Allocation and scoped cleanup. Allocation aborts when memory runs out, so check a size that
 * comes from input against the input's own size, or a limit, first.
 */
#pragma once

#include <pthread.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* `pointer`, the result of an allocation, which must have worked. */
void *memory_check(void *pointer) __attribute__((returns_nonnull));

void *memory_allocate(size_t size) __attribute__((returns_nonnull, malloc));
void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull, malloc));

#define NEW(type) ((type *)memory_zeroed(1, sizeof(type)))

/* Calls `function(&variable)` when the variable goes out of scope. */
#define CLEANUP(function) __attribute__((cleanup(function)))

/* For a pointer whose `destroy` takes it by value: DEFINE_AUTO(type, destroy), AUTO(destroy). */
#define DEFINE_AUTO(type, destroy)                                                                 \
    static inline void destroy##_at(type **pointer)                                                \
    {                                                                                              \
        if (*pointer)                                                                              \
            destroy(*pointer);                                                                     \
    }
#define AUTO(destroy) CLEANUP(destroy##_at)

static inline void memory_free_at(void *pointer)
{
    free(*(void **)pointer);
}
#define AUTO_FREE CLEANUP(memory_free_at)

/* Moves a value out of a variable, which is left zeroed. */
#define TAKE(variable)                                                                             \
    ({                                                                                             \
        __typeof__(variable) taken = (variable);                                                   \
        (variable) = (__typeof__(variable)){0};                                                    \
        taken;                                                                                     \
    })

/* Holds `mutex` until the end of the scope. */
DEFINE_AUTO(pthread_mutex_t, pthread_mutex_unlock)
#define LOCK(mutex)                                                                                \
    AUTO(pthread_mutex_unlock)                                                                     \
    __attribute__((unused)) pthread_mutex_t *held_mutex = (pthread_mutex_lock(mutex), (mutex))
