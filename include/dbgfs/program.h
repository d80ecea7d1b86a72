/* What an ELF file says about its debug information. */
#pragma once

#include "dbgfs/id.h"
#include "format/split/skeleton.h"
#include "format/supplement/link.h"

struct dbgfs_program {
    struct dbgfs_id id;
    char *debuglink; /* Or NULL. */
    uint32_t crc;
    bool has_dwarf;
    bool has_scripts;
    struct supplement_link supplement;
    struct skeletons skeletons; /* Those that could be read. */
};

/* Whether it holds or names scripts for gdb, other than Rust's printers on the host. */
bool dbgfs_elf_has_scripts(const struct elf *elf);

/* Clear `program`, which starts zeroed, either way. */
struct dbgfs_error *dbgfs_program_read(struct extent file, struct dbgfs_program *program);
void dbgfs_program_clear(struct dbgfs_program *program);
#define AUTO_PROGRAM CLEANUP(dbgfs_program_clear)

/* The same for a file on disk. Its errors name the path. */
struct dbgfs_error *dbgfs_program_load(const char *path, struct dbgfs_program *program);

static inline struct dbgfs_id dbgfs_unit_id(const struct skeleton *skeleton)
{
    return dbgfs_id_from_number(skeleton->id, sizeof skeleton->id);
}

/* Where the compiler wrote the unit. */
char *dbgfs_unit_path(const struct skeleton *skeleton);

/* Whether gdb could find every unit as a loose file below a debug directory, by its name alone. */
bool dbgfs_units_are_reachable(const struct skeletons *skeletons);
