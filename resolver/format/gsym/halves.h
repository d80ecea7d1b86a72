/* Finding the split half of a unit in a DWARF package. Threads may share a package. */
#pragma once

#include "format/gsym/units.h"
#include "format/split/index.h"

/* Zeroed, it holds no units. */
struct split_halves {
    struct dwp_index index;
    struct dwarf_sections sections;
};

/* Close `package`, which starts zeroed, either way. */
struct dbgfs_error *split_halves_open(struct extent file, struct split_halves *package);
void split_halves_close(struct split_halves *package);

/*
 * If `unit`, whose first entry is `root`, is the skeleton of a unit in the package, makes it that
 * unit. It then uses `abbrevs`, which starts zeroed.
 */
struct dbgfs_error *split_halves_complete(const struct split_halves *package,
                                          const struct entry *root, struct dwarf_abbrevs *abbrevs,
                                          struct code_unit *unit);
