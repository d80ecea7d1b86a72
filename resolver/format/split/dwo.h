/* Writing one split unit as a .dwo file that every client reads. */
#pragma once

#include "format/elf.h"

/* False for a loose file or object that clients can be given as it is. Decided from the headers of
 * sections. */
bool dwo_needs_rewrite(const struct elf *elf);

/*
 * A file of any split_kind to take units from. It keeps a package's indexes, so use one source for
 * all the units of a package. Threads may share it. `elf` must outlive it.
 */
struct dwo_source;

struct dwo_source *dwo_source_create(const struct elf *elf);
void dwo_source_destroy(struct dwo_source *source);
DEFINE_AUTO(struct dwo_source, dwo_source_destroy)

/*
 * Writes the unit to the empty file `fd`, with the type units that it needs. Other compile units of
 * a loose file stay with it, since they may refer to each other. DBGFS_ABSENT if it is not there.
 */
struct dbgfs_error *dwo_write(struct dwo_source *source, uint64_t id, int fd);
