#include "base/memory.h"

#include <stdio.h>

void *memory_check(void *pointer)
{
    if (!pointer) {
        fputs("dbgfs: out of memory\n", stderr);
        abort();
    }
    return pointer;
}

void *memory_allocate(size_t size)
{
    return memory_check(malloc(size ? size : 1));
}

void *memory_zeroed(size_t count, size_t size)
{
    return memory_check(calloc(count ? count : 1, size));
}
