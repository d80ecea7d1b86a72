/* ELF notes, and the build ID among them. */
#pragma once

#include "dbgfs/id.h"
#include "format/elf.h"

struct elf_note {
    const char *owner; /* "" unless it ends with a NUL. */
    uint32_t type;
    struct cursor contents;
};

/* Reads the next note of a section or segment with this alignment. False after the last. */
bool elf_note_next(struct cursor *notes, uint64_t alignment, struct elf_note *note);

/* The build ID among these notes, or none. */
struct dbgfs_id elf_notes_build_id(struct cursor notes, uint64_t alignment);

/* The file's build ID, or none. */
struct dbgfs_error *elf_build_id(const struct elf *elf, struct dbgfs_id *id);
