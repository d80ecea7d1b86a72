/* How much one source file may unpack to, with all that is nested in it. Past that it is a bomb. */
#pragma once

#include "dbgfs/error.h"

#include <stddef.h>
#include <stdint.h>

struct budget {
    int64_t bytes;
    int64_t core_bytes;
    int64_t members;
};

struct budget budget_for(uint64_t source_size);

/* These fail with DBGFS_LIMIT. A member with long names counts as several. */
struct dbgfs_error *budget_spend_bytes(struct budget *budget, uint64_t size);
/* A core is mostly zeros, so where those decode fast, a source may hold 64 GiB of cores as well. */
struct dbgfs_error *budget_spend_core(struct budget *budget, uint64_t size);
struct dbgfs_error *budget_spend_member(struct budget *budget, size_t names_size);

static inline bool budget_is_spent(const struct budget *budget)
{
    return budget->bytes < 0 || budget->members < 0;
}
