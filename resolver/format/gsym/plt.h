/*
 * The stubs through which an ELF program calls other libraries. They have no symbols, and a debug
 * file holds neither their code nor their relocations.
 */
#pragma once

#include "format/gsym/image.h"

struct plt_stub {
    struct address_range range;
    uint32_t name; /* An offset in `names`. */
};

/* In order of address. */
struct plt {
    VECTOR_FIELDS(struct plt_stub);
    struct buffer names;
};

/* Knows x86-64 and AArch64. Clear `plt`, which starts zeroed, either way. */
struct dbgfs_error *plt_read(struct extent program, struct plt *plt);
void plt_clear(struct plt *plt);

/* The function that the stub at `address` leads to, or NULL. */
const char *plt_find(const struct plt *plt, uint64_t address);
