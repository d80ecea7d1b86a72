/* Which builds a split unit belongs to. A request for one carries only its DWO id. */
#pragma once

#include "dbgfs/program.h"

struct unit_owner;

/* Starts zeroed. */
struct unit_owners {
    pthread_mutex_t lock;
    VECTOR(struct unit_owner *) builds;
};

void unit_owners_add(struct unit_owners *owners, const struct dbgfs_program *program);
void unit_owners_clear(struct unit_owners *owners);

/* Gives the next build that has the unit. `*position` starts at 0. */
bool unit_owners_next(struct unit_owners *owners, const struct dbgfs_id *unit, size_t *position,
                      struct dbgfs_id *build);

/* Whether the units of this build were added. */
bool unit_owners_know(struct unit_owners *owners, const struct dbgfs_id *build);
