/* Skeleton units: what a program or debug file keeps of each split unit, and how it names it. */
#pragma once

#include "format/elf_write.h"

/* A number in the file that holds an offset into another section. */
struct offset_field {
    size_t section; /* Its number in the ELF file. */
    uint64_t offset;
    size_t size;
    uint64_t base; /* What a relocation adds to it. */
};

struct skeleton {
    uint64_t id;
    uint16_t version;
    char *name;      /* Of the .dwo file. */
    char *directory; /* The comp_dir, or "". */

    /* For skeleton_rename: what points at the name, and into which section; 0 if it is inline. */
    struct offset_field name_field;
    size_t name_section;
};

struct skeletons {
    VECTOR_FIELDS(struct skeleton);
};

/*
 * Lists the skeletons of a linked or relocatable file, in file order. Most files that have none
 * cost no read, and the rest one of .debug_abbrev. After an error `skeletons`, which starts zeroed,
 * holds those that could be read. Clear it either way.
 */
struct dbgfs_error *skeletons_read(const struct elf *elf, struct skeletons *skeletons);
void skeletons_clear(struct skeletons *skeletons);
#define AUTO_SKELETONS CLEANUP(skeletons_clear)

/*
 * Gives a skeleton a new name in `copy`, a copy of the file that it was read from whose units are
 * where they were. Units of one LTO object may share the field, and then all get the last name.
 * Fails with DBGFS_LIMIT, and leaves the copy usable, if the old name is inline in the unit.
 */
struct dbgfs_error *skeleton_rename(struct elf_output *copy, const struct skeleton *skeleton,
                                    const char *name);
