/* Which sources a resolver has, and in what order. */
#pragma once

#include "state.h"

/* Adds those in the options and in the environment: first the local ones, then the URLs. */
struct dbgfs_error *lineup_add_sources(struct dbgfs_resolver *resolver);
