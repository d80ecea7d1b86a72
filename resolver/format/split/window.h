/* Reading parts of a section without loading all of it. */
#pragma once

#include "format/elf.h"

struct window {
    const struct elf_section *section; /* NULL for one that is absent, and so empty. */
    struct elf_contents contents;
    enum byte_order order;
    /* A promise that offsets never fall, so that what was inflated need not be kept. */
    bool is_sequential;
    struct decoder *decoder;
    struct buffer bytes;
    uint64_t start;  /* Of `bytes` in the section. */
    uint64_t loaded; /* Bytes, in all. */
};

/* Turns `window`, which starts zeroed, to a section. Close it either way. */
struct dbgfs_error *window_open(const struct elf *elf, const struct elf_section *section,
                                struct window *window);
void window_close(struct window *window);

/* What these give lasts until the next read. */

/* `size` bytes, or as many as there are before the end. */
struct dbgfs_error *window_read(struct window *window, uint64_t offset, uint64_t size,
                                struct cursor *bytes);
struct dbgfs_error *window_number(struct window *window, uint64_t offset, size_t size,
                                  uint64_t *number);
struct dbgfs_error *window_string(struct window *window, uint64_t offset, const char **string);
/* The same, but it reads no more than a path can hold. */
struct dbgfs_error *window_path(struct window *window, uint64_t offset, const char **path);
