/* What an ELF file asks of the dynamic linker. */
#pragma once

#include "base/text.h"
#include "format/elf.h"

/* Strings are NULL where the file has none. */
struct dynamic {
    char *interpreter;
    char *soname;
    char *rpath;
    char *runpath;
    struct texts needed;
    bool has_text_relocations;
    bool shuns_default_directories;
};

/* Reads segments alone, as the dynamic linker does. Clear `dynamic`, first zeroed, either way. */
struct dbgfs_error *dynamic_read(const struct elf *elf, struct dynamic *dynamic);
void dynamic_clear(struct dynamic *dynamic);
#define AUTO_DYNAMIC CLEANUP(dynamic_clear)

/* The first segment of this type, or NULL. */
const struct elf_segment *segment_of_type(const struct elf *elf, uint32_t type);

static inline bool elf_same_machine(const struct elf *a, const struct elf *b)
{
    return a->machine == b->machine && a->word_size == b->word_size && a->order == b->order;
}
