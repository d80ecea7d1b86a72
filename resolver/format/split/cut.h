/* Taking one unit out of a package, as the sections of a loose file. */
#pragma once

#include "format/split/package.h"
#include "format/split/pool.h"

/*
 * Brings the type units of the unit's own object and those that it refers to, except for any whose
 * signature is in `known_types`. Clear `sections` either way.
 */
struct dbgfs_error *package_cut(struct package *package, uint64_t id,
                                const struct pool *known_types, struct dwarf_sections *sections);
