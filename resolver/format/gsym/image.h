/* What conversion takes from a file, the same for ELF and Mach-O: code, symbols and DWARF. */
#pragma once

#include "dbgfs/id.h"
#include "format/dwarf/sections.h"
#include "format/gsym/convert.h"

#define IMAGE_SECTIONS                                                                             \
    (DWARF_BIT(DWARF_INFO) | DWARF_BIT(DWARF_ABBREV) | DWARF_BIT(DWARF_STR) |                      \
     DWARF_BIT(DWARF_STR_OFFSETS) | DWARF_BIT(DWARF_LINE) | DWARF_BIT(DWARF_LINE_STR) |            \
     DWARF_BIT(DWARF_ADDR) | DWARF_BIT(DWARF_RANGES) | DWARF_BIT(DWARF_RNGLISTS))

struct address_range {
    uint64_t start;
    uint64_t end;
};

struct address_ranges {
    VECTOR_FIELDS(struct address_range);
};

struct image_symbol {
    const char *name; /* "" if only its start is known. */
    const char *file; /* The source of a local symbol, or NULL. */
    uint64_t address;
    uint64_t size; /* 0 if unknown. */
};

struct image {
    struct dbgfs_id id;
    uint64_t base_address; /* Where the file's first byte is, unless it is loaded elsewhere. */
    struct address_ranges code;
    VECTOR(struct image_symbol) symbols; /* In file order. */
    struct buffer symbol_names;
    struct dwarf_sections dwarf;
};

/* Clear `image`, which starts zeroed, either way. */
struct dbgfs_error *image_load(const struct gsym_inputs *inputs, struct image *image);
void image_clear(struct image *image);

/* The halves of image_load. */
struct dbgfs_error *image_load_elf(const struct gsym_inputs *inputs, struct image *image);
struct dbgfs_error *image_load_macho(const struct gsym_inputs *inputs, struct image *image);

/*
 * The end of the code section that holds `address`, or 0. Linkers leave the DWARF of discarded
 * functions in place, with addresses outside the code.
 */
uint64_t image_code_end(const struct image *image, uint64_t address);
