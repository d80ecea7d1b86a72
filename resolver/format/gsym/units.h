/* The units of an image, and the addresses and names that their entries give. */
#pragma once

#include "format/gsym/image.h"

#include <stdatomic.h>

/* The attributes that conversion reads. */
enum field {
    FIELD_NAME,
    FIELD_LINKAGE_NAME,
    FIELD_ORIGIN,
    FIELD_SPECIFICATION,
    FIELD_LOW_PC,
    FIELD_HIGH_PC,
    FIELD_RANGES,
    FIELD_CALL_FILE,
    FIELD_CALL_LINE,
    FIELD_LINES,
    FIELD_COMP_DIR,
    FIELD_DWO_ID,
    FIELD_ADDR_BASE,
    FIELD_RNGLISTS_BASE,
    FIELD_GNU_RANGES_BASE,
    FIELD_OTHER,
};

struct entry {
    unsigned present; /* A bit for each field. */
    struct dwarf_value fields[FIELD_OTHER + 1];
};

/* NULL if the entry lacks it. */
static inline const struct dwarf_value *entry_field(const struct entry *entry, enum field field)
{
    return entry->present & 1U << field ? &entry->fields[field] : NULL;
}

/* 0 if the entry lacks it. */
static inline uint64_t entry_number(const struct entry *entry, enum field field)
{
    return entry_field(entry, field) ? entry->fields[field].number : 0;
}

/* A unit with all that it takes to read its entries. */
struct code_unit {
    struct units *units;
    struct dwarf_unit header;
    const struct dwarf_sections *sections; /* The image's, or a package's. */
    const struct dwarf_abbrevs *abbrevs;
    uint64_t base_address;
    uint64_t addr_base;
    uint64_t rnglists_base;
    uint64_t ranges_base; /* What a split unit adds to the offset of a list of ranges. */
};

/* Threads may share it. */
struct units {
    VECTOR_FIELDS(struct code_unit);
    const struct image *image;
    VECTOR(struct dwarf_abbrevs) tables;
    atomic_int_fast64_t budget; /* See units_spend. */
};

/* Lists the image's units, without type units. Close `units`, which starts zeroed, either way. */
struct dbgfs_error *units_open(const struct image *image, uint64_t input_size, struct units *units);
void units_close(struct units *units);

/*
 * Accounts for bytes that any number of entries or units can point at. Fails once they come to many
 * times `input_size`, which keeps time and memory linear.
 */
struct dbgfs_error *units_spend(struct units *units, uint64_t bytes);

/* Reads the attributes at `in`. */
void entry_read(const struct code_unit *unit, struct cursor *in, const struct dwarf_abbrev *abbrev,
                struct entry *entry);

/* Reads the entry at a section offset. False if there is none. */
bool entry_read_at(const struct code_unit *unit, uint64_t offset, struct entry *entry);

/* The string of a field, or NULL. */
const char *entry_string(const struct code_unit *unit, const struct entry *entry, enum field field);

/* The linkage name, else the plain name, of the entry or of those that it refers to; else "". */
const char *entry_name(const struct code_unit *unit, const struct entry *entry);

/* The address of a value of any address form; UINT64_MAX, which holds no code, if it has none. */
uint64_t unit_address(const struct code_unit *unit, const struct dwarf_value *value);

/* Replaces `ranges` by those of the entry, without the empty ones. */
struct dbgfs_error *entry_ranges(const struct code_unit *unit, const struct entry *entry,
                                 struct address_ranges *ranges);
