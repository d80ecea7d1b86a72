/* Merging a supplementary file back into a debug file, for clients that read only one file. */
#pragma once

#include "format/elf_write.h"

/*
 * Changes `output`, a fresh copy of `debug`, so that it needs no supplementary file and lldb reads
 * its partial units. It takes only what `debug` reaches. The same inputs give the same bytes.
 * .debug_aranges stays right, and so does .gdb_index unless it has to be removed. .debug_names is
 * removed, and so are .debug_pubnames and its kin if entries move.
 *
 * `supplement` may be closed once this returns. It is NULL for a file that has no link.
 *
 * Fails with DBGFS_ABSENT if `debug` has a link and `supplement` is NULL; with DBGFS_CORRUPT if
 * the link's ID is not that of `supplement`, or the DWARF is damaged or cannot be merged (version 2
 * with 64-bit addresses); with DBGFS_LIMIT if a section would pass 4 GiB. After a failure `output`
 * is unchanged.
 */
struct dbgfs_error *supplement_merge(const struct elf *debug, const struct elf *supplement,
                                     struct elf_output *output);

/*
 * Whether dwz made partial units in this file; it reads only the first unit. Such a file gains
 * from supplement_merge even if it has no link.
 */
struct dbgfs_error *supplement_has_partial_units(const struct elf *debug, bool *result);
