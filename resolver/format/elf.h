/* The headers and sections of an ELF file, of either class and byte order, in any byte range. */
#pragma once

#include "format/codec.h"
#include "format/cursor.h"

#include <elf.h>

/* No member, section or derived file may be larger. */
#define MAX_FILE_SIZE (UINT64_C(64) << 30)

struct elf_section {
    const char *name; /* ".zdebug_x" is given as ".debug_x". */
    uint32_t type;
    uint64_t flags;
    uint64_t address;
    uint64_t offset;
    uint64_t size; /* As stored. */
    uint32_t link;
    uint32_t info;
    uint64_t alignment;
    uint64_t entry_size;
    bool zdebug; /* Compressed the old GNU way. */
};

struct elf_segment {
    uint32_t type;
    uint32_t flags;
    uint64_t offset;
    uint64_t address;
    uint64_t file_size;
    uint64_t memory_size;
    uint64_t alignment;
};

struct elf {
    struct extent file;
    enum byte_order order;
    size_t word_size; /* 4 or 8. */
    uint16_t type;
    uint16_t machine;
    uint8_t header[sizeof(Elf64_Ehdr)]; /* As stored. */
    uint64_t headers_end;               /* Of the ELF header and the program headers. */
    size_t names_index;
    VECTOR(struct elf_section) sections;
    VECTOR(struct elf_segment) segments;
    struct buffer names;
};

/* Reads the headers. `file` must outlive `elf`. Close `elf`, which starts zeroed, either way. */
struct dbgfs_error *elf_open(struct extent file, struct elf *elf);
/* The same without sections, for an image in memory. A core's sections are never read. */
struct dbgfs_error *elf_open_segments(struct extent file, struct elf *elf);
void elf_close(struct elf *elf);
#define AUTO_ELF CLEANUP(elf_close)

static inline bool elf_section_has_bytes(const struct elf_section *section)
{
    return section->type != SHT_NOBITS && section->type != SHT_NULL && section->size > 0;
}

static inline bool elf_section_is_compressed(const struct elf_section *section)
{
    return elf_section_has_bytes(section) && (section->zdebug || section->flags & SHF_COMPRESSED);
}

/* The first section of this name that has bytes, or NULL. */
const struct elf_section *elf_find(const struct elf *elf, const char *name);

/* Where a section's contents are, and how to get at them. */
struct elf_contents {
    struct segment stored; /* Its codec counts only if `compressed`. */
    bool compressed;
    uint64_t size; /* Once inflated. */
    uint64_t alignment;
};

/* Refuses a file whose sections together are a decompression bomb. Call it before reading many. */
struct dbgfs_error *elf_check_inflation(const struct elf *elf);

/* These give contents inflated, and may be called from several threads. */
struct dbgfs_error *elf_contents(const struct elf *elf, const struct elf_section *section,
                                 struct elf_contents *contents);
struct dbgfs_error *elf_pour(const struct elf *elf, const struct elf_section *section,
                             byte_sink *sink, void *context);
/* Appends the contents to `buffer`. A NULL section adds nothing. */
struct dbgfs_error *elf_load(const struct elf *elf, const struct elf_section *section,
                             struct buffer *buffer);
