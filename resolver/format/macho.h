/* Mach-O files, thin or universal: their slices, and the sections and symbols of each. */
#pragma once

#include "dbgfs/id.h"
#include "format/cursor.h"

#define MACHO_BUNDLE_DIRECTORY "Contents/Resources/DWARF" /* Where a dSYM has its file. */

enum {
    MACHO_MAGIC_SIZE = 8,
    MACHO_NAME_SIZE = 16,
};

struct macho_section {
    char segment[MACHO_NAME_SIZE + 1];
    char name[MACHO_NAME_SIZE + 1]; /* Longer names are cut, as in "__debug_str_offs". */
    uint64_t address;
    uint64_t size;
    bool is_code;
    struct extent bytes; /* Empty where the file leaves them out, as a dSYM does with code. */
};

/* One slice. */
struct macho {
    struct extent file; /* A thin Mach-O file in itself. */
    enum byte_order order;
    size_t word_size; /* 4 or 8. */
    uint32_t cpu_type;
    const char *architecture; /* As Apple's tools name it, or "unknown". */
    struct dbgfs_id uuid;     /* None in object files. */
    bool has_dwarf;
    bool has_code;
    uint64_t base_address; /* Of the __TEXT segment. */
    VECTOR(struct macho_section) sections;
    struct extent symbols;
    struct extent symbol_names;
    struct extent function_starts; /* Steps from `base_address` in ULEB128, up to one of 0. */
};

struct macho_slices {
    VECTOR_FIELDS(struct macho);
};

/* Whether a file that starts with these bytes is Mach-O. It takes MACHO_MAGIC_SIZE to tell. */
bool macho_has_magic(const void *bytes, size_t size);

/* Reads a thin file, which must outlive `macho`. Close `macho`, which starts zeroed, either way. */
struct dbgfs_error *macho_open(struct extent file, struct macho *macho);
void macho_close(struct macho *macho);
#define AUTO_MACHO CLEANUP(macho_close)

/*
 * Adds the one slice of a thin file, or those of a universal file. Members that are not Mach-O,
 * such as static libraries, are left out. Close `slices` either way.
 */
struct dbgfs_error *macho_slices_open(struct extent file, struct macho_slices *slices);
void macho_slices_close(struct macho_slices *slices);

/* The first section of this name, cut to 16 characters, that has bytes; or NULL. */
const struct macho_section *macho_find(const struct macho *macho, const char *name);

struct macho_symbol {
    const char *name; /* Without the underscore that compilers put first. */
    uint64_t address;
    const struct macho_section *section;
};

struct macho_symbols {
    VECTOR_FIELDS(struct macho_symbol);
    struct buffer names;
};

/* The symbols that are defined in a section. Clear `symbols`, which starts zeroed, either way. */
struct dbgfs_error *macho_symbols_load(const struct macho *macho, struct macho_symbols *symbols);
void macho_symbols_clear(struct macho_symbols *symbols);
#define AUTO_MACHO_SYMBOLS CLEANUP(macho_symbols_clear)
