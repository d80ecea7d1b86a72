/* DWARF line tables, versions 2 to 5: the list of files, and the rows that the program gives. */
#pragma once

#include "format/dwarf/sections.h"

enum {
    LINE_MD5_SIZE = 16
};

/* The sections that reading a table takes. */
#define LINE_SECTIONS (DWARF_BIT(DWARF_LINE) | DWARF_BIT(DWARF_LINE_STR) | DWARF_BIT(DWARF_STR))

struct line_file {
    const char *name;
    const char *directory; /* As the table gives it, or "". */
    bool in_comp_dir;      /* `directory` is the table's own copy of the unit's comp_dir. */
    const uint8_t *md5;    /* NULL unless recorded. */
    uint64_t time;         /* 0 unless recorded. */
    uint64_t size;         /* 0 unless recorded. */
};

/* It points into the sections, which must outlive it. */
struct line_table {
    uint16_t version;
    uint64_t end; /* The offset of the next table. */
    /* By the number that rows and attributes use. Before version 5, the first has the name "". */
    VECTOR(struct line_file) files;

    struct cursor program;
    const uint8_t *operand_counts;
    uint8_t instruction_size;
    int8_t line_base;
    uint8_t line_range;
    uint8_t opcode_base;
};

/* Reads the header at `offset`. Close `table`, which starts zeroed, either way. */
struct dbgfs_error *line_table_open(const struct dwarf_sections *sections, uint64_t offset,
                                    struct line_table *table);
void line_table_close(struct line_table *table);
#define AUTO_LINE_TABLE CLEANUP(line_table_close)

/* The file's path as debuggers spell it, in a new string. `comp_dir` may be "". */
char *line_file_path(const struct line_file *file, const char *comp_dir);

struct line_row {
    uint64_t address;
    uint32_t file;
    uint32_t line;
};

/* Rows for one run of code. Each holds up to the next row's address, and the last up to `end`. */
struct line_sequence {
    uint64_t start;
    uint64_t end;
    size_t first_row;
    size_t row_count;
};

struct line_rows {
    VECTOR(struct line_row) rows;
    VECTOR(struct line_sequence) sequences;
};

/*
 * Runs the program and adds its sequences to `rows`. In each, addresses rise strictly (the last
 * row for an address wins) and neighbours differ in file or line. Empty sequences are left out.
 */
struct dbgfs_error *line_table_run(const struct line_table *table, struct line_rows *rows);
void line_rows_clear(struct line_rows *rows);
