/* Programs that dwz has been run on, in the current directory. */
#pragma once

#include "support.h"

#define C_COMPILER "gcc -g"
#define CXX_COMPILER "g++ -g -x c++ -fno-rtti -fno-exceptions"

/*
 * Builds `plain`, and two neighbours that share part of its types. `compiler` includes options.
 * The sources need no library, so any target will do.
 */
void fixture_compile(const char *compiler);

/* Makes `packed` from `plain`, and its supplementary file `common`. */
void fixture_pack(const char *dwz_options);

/* Writes `merged`. `supplement` may be NULL. */
struct dbgfs_error *fixture_merge(const char *debug, const char *supplement);

/* All three, leaving `common` where no client finds it by itself: in `hidden`. */
void fixture_build(const char *compiler, const char *dwz_options);
