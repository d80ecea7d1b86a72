/* Offsets between the DWARF sections of a relocatable file, such as a kernel module. */
#pragma once

#include "format/split/skeleton.h"

struct relocation {
    uint64_t offset;
    uint32_t symbol;
    uint64_t addend;
    uint64_t addend_offset; /* In its table, or 0 if the addend is in the relocated section. */
};

/* Zeroed, it relocates nothing. */
struct relocations {
    VECTOR_FIELDS(struct relocation); /* In order of offset. */
    size_t table;                     /* Its section's number. */
};

/* Reads those that apply to `section`, which may be NULL. The caller frees `items`. */
struct dbgfs_error *relocations_read(const struct elf *elf, const struct elf_section *section,
                                     struct relocations *relocations);

/* Relocates `*number`, which was read from `*field`, and moves the field to where it is kept. */
struct dbgfs_error *relocations_apply(const struct elf *elf, const struct relocations *relocations,
                                      struct offset_field *field, uint64_t *number);
