/* Working out what a file is, and what it is good for, from its contents. */
#pragma once

#include "format/sniff.h"
#include "store/catalog.h"

/*
 * Fills in the roles and IDs of `added`, a CHANGE_ADD, and adds its labels. Damage that leaves the
 * file of some use goes to `problems`. `contents` is read only for ELF, Mach-O and GSYM files.
 */
struct dbgfs_error *identify(enum content content, struct extent contents, struct change *added,
                             struct texts *problems);

static inline bool identify_reads(enum content content)
{
    return content == CONTENT_ELF || content == CONTENT_MACHO || content == CONTENT_GSYM;
}
