/* Shared by the catalog's parts. */
#pragma once

#include "store/catalog.h"
#include "store/database.h"

#include <stdatomic.h>

struct catalog {
    struct database *database;
    atomic_uint revisions; /* By this process. */
    atomic_uint others;    /* Stands for what other processes have written. */
    _Atomic int64_t others_seen_at;
};
