/* Binary search. */
#pragma once

#include <stddef.h>

/* How many indexes below `count` pass `test`, which holds up to some index and not after it. */
#define PARTITION_POINT(index, count, test)                                                        \
    ({                                                                                             \
        size_t passed = 0;                                                                         \
        for (size_t limit = (count); passed < limit;) {                                            \
            const size_t index = passed + (limit - passed) / 2;                                    \
            if (test)                                                                              \
                passed = index + 1;                                                                \
            else                                                                                   \
                limit = index;                                                                     \
        }                                                                                          \
        passed;                                                                                    \
    })
