/*
 * How a debug file names its supplementary file, which holds the DWARF that dwz found in several
 * debug files: by .gnu_debugaltlink, or by DWARF 5's .debug_sup.
 */
#pragma once

#include "dbgfs/id.h"
#include "format/elf.h"

struct supplement_link {
    /*
     * A path as the file gives it, maybe empty: absolute, or relative to the debug file's
     * directory. NULL if the file has no supplementary file.
     */
    char *name;
    struct dbgfs_id id; /* A build ID or a checksum; may be none. */
};

/* Clear `link`, which starts zeroed, either way. A supplementary file itself has no link. */
struct dbgfs_error *supplement_link_read(const struct elf *debug, struct supplement_link *link);
void supplement_link_clear(struct supplement_link *link);
#define AUTO_SUPPLEMENT_LINK CLEANUP(supplement_link_clear)

/*
 * The checksum by which a DWARF 5 supplementary file is known, or none for any other file.
 * The kind that .gnu_debugaltlink names is known by its build ID instead.
 */
struct dbgfs_error *supplement_checksum(const struct elf *elf, struct dbgfs_id *id);
