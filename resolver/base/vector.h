/* Growable arrays. A zeroed vector is empty. */
#pragma once

#include "base/memory.h"

#define VECTOR_FIELDS(type)                                                                        \
    type *items;                                                                                   \
    size_t count;                                                                                  \
    size_t capacity

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        VECTOR_FIELDS(type);                                                                       \
    }

/* Frees the array of a local vector, which is its first field, but not what the items own. */
#define AUTO_VECTOR AUTO_FREE

static inline void *vector_grow(void *items, size_t needed, size_t *capacity, size_t item_size)
{
    if (items && needed <= *capacity)
        return items;
    *capacity = needed > 2 * *capacity ? needed : 2 * *capacity + 4;
    return memory_check(reallocarray(items, *capacity, item_size));
}

/* Makes room for `extra` more items. */
#define VECTOR_RESERVE(vector, extra)                                                              \
    ((vector)->items = vector_grow((vector)->items, (vector)->count + (extra),                     \
                                   &(vector)->capacity, sizeof *(vector)->items))

#define VECTOR_PUSH(vector, ...)                                                                   \
    do {                                                                                           \
        VECTOR_RESERVE(vector, 1);                                                                 \
        (vector)->items[(vector)->count] = __VA_ARGS__;                                            \
        (vector)->count++;                                                                         \
    } while (0)

/* Declares `item` as a pointer to each item in turn. */
#define VECTOR_EACH(item, vector)                                                                  \
    for (__typeof__(&*(vector)->items) item = (vector)->items;                                     \
         item && item < (vector)->items + (vector)->count; item++)

#define VECTOR_SORT(vector, compare)                                                               \
    do {                                                                                           \
        if ((vector)->count > 1)                                                                   \
            qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare);             \
    } while (0)

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
