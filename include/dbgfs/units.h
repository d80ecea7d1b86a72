/* Split DWARF: a unit as a loose file, and a program's units as a package, however they are stored.
 */
#pragma once

#include "dbgfs/program.h"
#include "dbgfs/resolver.h"

struct dbgfs_error *dbgfs_find_unit(struct dbgfs_resolver *resolver,
                                    const struct skeleton *skeleton, struct dbgfs_file *file);

/* A .dwo file that holds the unit with this DWO id. */
struct dbgfs_error *dbgfs_open_unit(struct dbgfs_resolver *resolver, const struct dbgfs_id *id,
                                    struct dbgfs_blob **blob);

/* A package of those units that the sources hold. DBGFS_ABSENT if they hold none. */
struct dbgfs_error *dbgfs_open_package(struct dbgfs_resolver *resolver,
                                       const struct skeletons *skeletons, struct dbgfs_blob **blob);

/*
 * Writes a package to the empty file `fd`, from the build tree where that has the right units, and
 * else from the sources. Adds a line to `problems` for each unit that is left out or incomplete.
 */
struct dbgfs_error *dbgfs_write_package(struct dbgfs_resolver *resolver,
                                        const struct skeletons *skeletons, int fd,
                                        struct texts *problems);
