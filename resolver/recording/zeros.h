/* Telling the ranges that need not be stored. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* `size` must not be 0. */
static inline bool bytes_are_zero(const uint8_t *bytes, size_t size)
{
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}
