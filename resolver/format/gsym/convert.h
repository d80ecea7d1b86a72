/* Writing a GSYM from DWARF and a symbol table. */
#pragma once

#include "base/file.h"

struct gsym_inputs {
    /* An ELF file, or one Mach-O slice. Either DWARF or symbols will do. */
    struct extent debug;
    /* The DWARF package with its split units, or NULL. Units that are not there keep their lines.
     */
    const struct extent *package;
};

/*
 * Writes to the empty file `fd`. The same inputs give the same bytes, on any number of threads.
 * Fails with DBGFS_ABSENT if the inputs name no code.
 *
 * A function has its symbol's name where it has one, as in llvm-symbolizer. Other names for the
 * same address, from aliases or from folding, are further entries at that address.
 *
 * In a relocatable file, such as a kernel module, .text starts at 0 and other code follows it.
 */
struct dbgfs_error *gsym_convert(const struct gsym_inputs *inputs, int fd);
