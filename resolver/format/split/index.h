/* The index of a package: where each unit's part of each section is. Threads may share one. */
#pragma once

#include "format/dwarf/sections.h"

struct dwp_part {
    uint32_t offset;
    uint32_t size;
};

struct dwp_row {
    uint64_t id;                                /* A DWO id or a type's signature. */
    struct dwp_part parts[DWARF_SECTION_COUNT]; /* Not checked against the sections. */
};

struct dwp_rows {
    VECTOR_FIELDS(struct dwp_row);
};

struct dwp_index {
    unsigned version; /* 2 or 5; 0 if the file has no such index. */
    uint32_t columns, rows, slots;
    struct buffer bytes;
    enum byte_order order;
};

const char *dwp_index_name(bool is_types);

/* Reads the index of compile units or of type units. Clear `index`, zeroed at first, either way. */
struct dbgfs_error *dwp_index_read(const struct elf *elf, bool is_types, struct dwp_index *index);
void dwp_index_clear(struct dwp_index *index);

/* Looks an ID up as clients do. */
bool dwp_index_find(const struct dwp_index *index, uint64_t id, struct dwp_row *row);

/* False for a free slot. */
bool dwp_index_slot(const struct dwp_index *index, uint32_t slot, struct dwp_row *row);

/* Whether an index of this version can describe parts of the section. */
bool dwp_index_covers(unsigned version, enum dwarf_section section);

/* Appends an index of `rows`, whose IDs differ, to `bytes`. */
struct dbgfs_error *dwp_index_write(unsigned version, const struct dwp_rows *rows,
                                    enum byte_order order, struct buffer *bytes);
