/* Merging a supplementary file back into a debug file, for clients that read only one file. */
#pragma once

#include "format/elf_write.h"

/*
 * Changes `output`, a fresh copy of `debug`, so that it needs no supplementary file. The same
 * inputs give the same bytes. `supplement` may be closed once this returns.
 *
 * Fails with DBGFS_CORRUPT for damaged DWARF, or if the link in `debug` has an ID that is not
 * that of `supplement`; with DBGFS_LIMIT if an offset would not fit in its 32 bits. After a
 * failure `output` is unchanged.
 */
struct dbgfs_error *supplement_merge(const struct elf *debug, const struct elf *supplement,
                                     struct elf_output *output);
