/* What a core holds of its process: memory by address, and the facts in its notes. */
#pragma once

#include "format/elf.h"

struct core_memory {
    const struct elf *elf;
    /* The loadable ones by rising address, each with the `file_size` that is really there. */
    VECTOR(struct elf_segment) segments;
};

void core_memory_open(const struct elf *elf, struct core_memory *memory);
void core_memory_close(struct core_memory *memory);

/* The first segment that ends after `address`, or NULL. */
const struct elf_segment *core_memory_from(const struct core_memory *memory, uint64_t address);

/* Up to `limit` bytes at `address`, as far as one segment holds them. May be empty. */
struct extent core_memory_at(const struct core_memory *memory, uint64_t address, uint64_t limit);

/* Sets `words`, or `*found` to false if the core lacks any of them. */
struct dbgfs_error *core_memory_words(const struct core_memory *memory, uint64_t address,
                                      uint64_t *words, size_t count, bool *found);

/* A new copy of the path at `address`: "" unless the core holds all of it. */
struct dbgfs_error *core_memory_path(const struct core_memory *memory, uint64_t address,
                                     char **path);

struct file_mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    const char *path;
};

/* Addresses are 0 where the core does not give them. */
struct core_notes {
    VECTOR(struct file_mapping) mappings; /* From NT_FILE, by rising address. */
    struct buffer paths;
    uint64_t program_headers;
    uint64_t entry;
    uint64_t interpreter;
    uint64_t vdso;
    uint64_t program_name; /* The path that execve was given. */
};

struct dbgfs_error *core_notes_read(const struct elf *elf, struct core_notes *notes);
void core_notes_clear(struct core_notes *notes);

/* The mapping that holds `address`, or NULL. */
const struct file_mapping *core_notes_mapping(const struct core_notes *notes, uint64_t address);
