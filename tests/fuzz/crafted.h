/* ELF files that no tool would write, made a section at a time. */
#pragma once

#include "format/elf.h"

/* Of 64 bits, in this machine's byte order. Starts zeroed. */
struct crafted {
    struct reader reader;
    Elf64_Ehdr header;
    VECTOR(Elf64_Shdr) sections; /* The null section and the names come first. */
    VECTOR(Elf64_Phdr) segments;
    struct buffer names;
    struct buffer body;

    struct buffer file;
    struct elf elf;
    _Atomic uint64_t bytes_read; /* A measure of work that needs no clock. */
};

enum {
    CRAFTED_NAMES = 1 /* The number of that section. */
};

/* The result lasts until the next section is added. */
Elf64_Shdr *crafted_add(struct crafted *crafted, const char *name, const void *bytes, size_t size);

/* The same, compressed with zstd. */
Elf64_Shdr *crafted_add_compressed(struct crafted *crafted, const char *name, const void *bytes,
                                   size_t size);

/* Lays the file out and opens it as `elf`. */
struct dbgfs_error *crafted_open(struct crafted *crafted);

void crafted_clear(struct crafted *crafted);
#define AUTO_CRAFTED CLEANUP(crafted_clear)
