/* Which split units an ELF file holds. It reads indexes and the start of each unit, no more. */
#pragma once

#include "format/elf.h"

enum split_kind {
    SPLIT_NONE,
    SPLIT_LOOSE,   /* A .dwo file. */
    SPLIT_OBJECT,  /* An object file that kept its units: clang's -gsplit-dwarf=single. */
    SPLIT_PACKAGE, /* A .dwp file, perhaps an empty one. */
};

/* Decided from the section headers alone. */
enum split_kind split_kind_of(const struct elf *elf);

struct split_unit {
    uint64_t id;
    uint16_t version;
    char *name; /* Of the source file; NULL if it has none, or the strings are compressed. */
};

struct split_units {
    VECTOR_FIELDS(struct split_unit); /* Compile units, in file order. */
    enum split_kind kind;
    unsigned index_version; /* Of a package: 2 or 5, or 0 if its index is empty or unreadable. */
    /*
     * Why units were left out, or what else is wrong: the first 100 causes. The listed units can
     * still be cut or repacked, but a file with a problem should not reach a client as it is.
     */
    VECTOR(struct dbgfs_error *) problems;
};

/* Fails only if the file cannot be read. Clear `units`, which starts zeroed, either way. */
struct dbgfs_error *split_units_read(const struct elf *elf, struct split_units *units);
void split_units_clear(struct split_units *units);
#define AUTO_SPLIT_UNITS CLEANUP(split_units_clear)
