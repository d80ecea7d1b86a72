/* The split units of one object, checked and with their strings hashed: ready to pack. */
#pragma once

#include "format/dwarf/sections.h"

struct object_unit {
    uint64_t id;
    enum dwarf_section section;
    bool is_type;
    size_t offset, size;
};

struct object_string {
    uint32_t offset;
    uint32_t size; /* With the NUL. */
    uint32_t hash;
};

struct object {
    struct dwarf_sections sections;
    struct dwarf_encoding encoding;
    VECTOR(struct object_unit) units;
    VECTOR(struct object_string) strings; /* One for each string offset. */
    bool refers_to_types;
};

/* Fills the rest of `object`, which starts zeroed, from its sections. Clear it either way. */
struct dbgfs_error *object_prepare(struct object *object);
void object_clear(struct object *object);
#define AUTO_OBJECT CLEANUP(object_clear)
