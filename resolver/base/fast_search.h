/* Searching quickly in more data than the processor's caches hold. */
#pragma once

#include <stddef.h>

/* Asks for bytes ahead of their use. They need not all exist. */
static inline void prefetch_bytes(const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += 64)
        __builtin_prefetch((const char *)bytes + at);
}

/*
 * How many indexes below `count` pass `test`, which holds up to some index and not after it.
 * It does not branch on the test, whose outcome cannot be predicted.
 */
#define PARTITION_POINT(index, count, test)                                                        \
    ({                                                                                             \
        size_t passed = 0;                                                                         \
        for (size_t unknown = (count); unknown > 0; unknown /= 2) {                                \
            const size_t index = passed + unknown / 2;                                             \
            passed += (unknown - unknown / 2) & -(size_t)(test);                                   \
        }                                                                                          \
        passed;                                                                                    \
    })
