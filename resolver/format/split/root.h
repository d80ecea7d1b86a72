/* Reading the header and first entry of units, straight from the file. */
#pragma once

#include "format/split/index.h"
#include "format/split/relocation.h"
#include "format/split/window.h"

struct root_reader {
    const struct elf *elf;
    struct window windows[DWARF_SECTION_COUNT];
    struct relocations relocations[DWARF_SECTION_COUNT];
    struct dwarf_abbrevs abbrevs;
    uint64_t abbrevs_offset;
    uint64_t abbrevs_work;
};

/* Close `reader`, which starts zeroed, either way. */
struct dbgfs_error *root_reader_open(const struct elf *elf, bool is_dwo,
                                     struct root_reader *reader);
void root_reader_close(struct root_reader *reader);
#define AUTO_ROOT_READER CLEANUP(root_reader_close)

/* The values' positions are section offsets. The form of one that is absent is 0. */
struct root {
    struct dwarf_unit unit; /* With the DWO id of either version. */
    bool has_id;
    struct dwarf_value name, dwo_name, directory;
    struct dwarf_value line_table; /* Relocated. */
};

/* Reads the header at `offset` of DWARF_INFO or DWARF_TYPES. */
struct dbgfs_error *root_read_header(struct root_reader *reader, enum dwarf_section section,
                                     uint64_t offset, struct root *root);

/* Then reads the first entry of a unit in DWARF_INFO. `row` is for a unit in a package. */
struct dbgfs_error *root_read_entry(struct root_reader *reader, const struct dwp_row *row,
                                    struct root *root);

struct root_string {
    char *text; /* The caller frees it. NULL for a value that is absent. */
    struct offset_field field;
    size_t section; /* The number of the one that holds the text; 0 if it is inline. */
};

/* Resolves a value of the entry that was read last. */
struct dbgfs_error *root_read_string(struct root_reader *reader, const struct root *root,
                                     const struct dwarf_value *value, struct root_string *string);
