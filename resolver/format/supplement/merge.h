/* Merging a supplementary file back into a debug file, for clients that read only one file. */
#pragma once

#include "format/elf_write.h"

/*
 * Changes `output`, a fresh copy of `debug`, so that it needs no supplementary file and lldb reads
 * its partial units. It takes only what `debug` reaches. A .gdb_index is brought up to date, or
 * removed if it cannot be; .debug_names is removed. The same inputs give the same bytes.
 *
 * `supplement` may be closed once this returns. It is NULL for a file that has no link.
 *
 * Fails with DBGFS_CORRUPT for damaged DWARF, or if the link in `debug` has an ID that is not
 * that of `supplement`; with DBGFS_LIMIT if a section would pass 4 GiB. After a failure `output`
 * is unchanged.
 */
struct dbgfs_error *supplement_merge(const struct elf *debug, const struct elf *supplement,
                                     struct elf_output *output);

/*
 * Whether dwz made partial units in this file; it reads only the first unit. Such a file gains
 * from supplement_merge even if it has no link.
 */
struct dbgfs_error *supplement_has_partial_units(const struct elf *debug, bool *result);
