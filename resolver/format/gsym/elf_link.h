/* ELF symbols, and as much of a linker's work as a kernel module or object file needs. */
#pragma once

#include "format/dwarf/sections.h"

static inline bool elf_section_is_code(const struct elf_section *section)
{
    return section->flags & SHF_ALLOC && section->flags & SHF_EXECINSTR;
}

/* Gives addresses to the code of a relocatable file: .text at 0, then the rest in file order. */
void elf_place_sections(struct elf *elf);

struct elf_symbol {
    uint64_t address;
    uint64_t size;
    uint32_t name;    /* An offset in the table's strings. */
    uint32_t section; /* A valid number, or 0. */
    uint8_t type;
    bool is_local;
};

struct elf_symbols {
    VECTOR_FIELDS(struct elf_symbol);
};

struct dbgfs_error *elf_symbols_load(const struct elf *elf, const struct elf_section *table,
                                     struct elf_symbols *symbols);

struct elf_relocation {
    uint64_t offset;
    uint64_t symbol; /* Not checked against its table. */
    uint64_t type;
    uint64_t addend; /* 0 unless the table is SHT_RELA. */
};

/* Reads one entry from the contents of `table`. */
struct elf_relocation elf_relocation_read(const struct elf *elf, const struct elf_section *table,
                                          struct cursor *in);

/* Applies a relocatable file's relocations to its DWARF. Other files need none. */
struct dbgfs_error *elf_relocate_dwarf(const struct elf *elf, struct dwarf_sections *dwarf);
