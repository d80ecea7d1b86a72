/* A package as it grows. Units go straight to the file; the other sections wait in memory. */
#pragma once

#include "format/split/index.h"
#include "format/split/object.h"
#include "format/split/pool.h"

/* The type units of DWARF 4, or of DWARF 5. One type has the same signature in both. */
struct packed_types {
    struct pool signatures;
    struct dwp_rows rows;
};

/* Starts zeroed but for `fd`. */
struct packer {
    int fd;
    struct elf model; /* The header of the first input. */
    uint64_t info_size;
    struct dwarf_sections sections;
    struct pool strings;
    struct pool ids;
    struct dwp_rows rows;
    struct packed_types types[2]; /* By whether they are of DWARF 5. */
    bool has_version_5;
};

void packer_clear(struct packer *packer);

/* Makes room for the strings of inputs with this many bytes in all. It changes only the speed. */
void packer_expect(struct packer *packer, uint64_t size);

/* Refuses an input whose machine is not that of the units so far. */
struct dbgfs_error *packer_accept(struct packer *packer, const struct elf *elf);

/* Adds the compile units of `object` that are in `wanted` and new, and its new type units. */
struct dbgfs_error *packer_add(struct packer *packer, struct object *object,
                               const struct pool *wanted);

static inline unsigned packer_version(const struct packer *packer)
{
    return packer->has_version_5 ? 5 : 2;
}

struct dbgfs_error *packer_finish(struct packer *packer);
