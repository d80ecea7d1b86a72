/* What one compile unit says about code: its functions, their inlined calls, and its lines. */
#pragma once

#include "format/dwarf/line.h"
#include "format/gsym/halves.h"

#define NO_INDEX UINT32_MAX

/* Calls come after the call that they are in. */
struct inlined_call {
    const char *name;
    uint32_t name_offset; /* In the GSYM, once the call is known to be needed. */
    uint32_t subprogram;
    uint32_t parent; /* A call, or NO_INDEX. */
    uint32_t file;
    uint32_t line;
    bool is_seen; /* It has code, or a call in it has. */
};

struct call_range {
    struct address_range range;
    uint32_t call;
};

/* Its calls and their ranges are within these bounds, among those of any nested subprogram. */
struct subprogram {
    const char *name;
    uint32_t first_call, end_call;
    uint32_t first_range, end_range;
    bool is_numbered; /* Its calls hold the GSYM's numbers for names and files. */
};

/* One run of a subprogram's code. */
struct subprogram_part {
    struct address_range range;
    uint32_t subprogram;
};

struct unit_code {
    VECTOR(struct subprogram) subprograms;
    VECTOR(struct subprogram_part) parts;
    VECTOR(struct inlined_call) calls;
    VECTOR(struct call_range) call_ranges;

    const char *comp_dir;
    struct line_table table;
    struct line_rows lines;
    uint32_t *file_numbers; /* In the GSYM, for each of the table's files; 0 until it is needed. */
};

struct unit_codes {
    VECTOR_FIELDS(struct unit_code);
};

/* `package` may be zeroed. Clear `code`, which starts zeroed, either way. */
struct dbgfs_error *unit_code_read(const struct code_unit *unit, const struct split_halves *package,
                                   struct unit_code *code);
void unit_code_clear(struct unit_code *code);
