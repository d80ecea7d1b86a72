/* Writing ELF files: a changed copy of one, or a new one made of sections alone. */
#pragma once

#include "format/elf.h"

/* A section of the file to write. */
struct elf_output_section {
    /* The offset is chosen when the file is laid out. Names are borrowed. */
    struct elf_section header;
    /* The contents: a section of the model, inflated; else `bytes`; else the caller writes them. */
    const struct elf_section *original;
    struct buffer bytes;
};

struct elf_output {
    const struct elf *model; /* Gives the class, byte order and machine. */
    bool is_copy;
    VECTOR(struct elf_output_section) sections;
    uint64_t size; /* Of the file, once written. */
};

/*
 * Starts a copy of `model` with every section inflated. What the model's segments load stays
 * where it is, and sections keep their numbers.
 */
struct dbgfs_error *elf_output_copy(const struct elf *model, struct elf_output *output);

/* Starts a relocatable file with no sections. */
void elf_output_blank(const struct elf *model, struct elf_output *output);

void elf_output_clear(struct elf_output *output);
#define AUTO_ELF_OUTPUT CLEANUP(elf_output_clear)

/* Adds a section of `size` bytes that the caller writes at its offset. Returns its number. */
size_t elf_output_add(struct elf_output *output, const char *name, uint64_t size);

/* Gives the section of this name, added if need be, the contents that it takes from `bytes`. */
void elf_output_set(struct elf_output *output, const char *name, struct buffer *bytes);

/* Leaves a nameless, empty header in the place of every section of this name. */
void elf_output_remove(struct elf_output *output, const char *name);

/* Lays the file out and writes it to the empty file `fd`, sections in parallel. Call it once. */
struct dbgfs_error *elf_output_write(struct elf_output *output, int fd);
