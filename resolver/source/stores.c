#include "source/stores.h"

struct dbgfs_error *stores_fetch(struct dbgfs_resolver *resolver, const struct dbgfs_key *key)
{
    (void)resolver, (void)key;
    return dbgfs_error_new(DBGFS_ABSENT, "no store is named");
}
