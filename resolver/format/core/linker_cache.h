/* glibc's /etc/ld.so.cache. */
#pragma once

#include "base/text.h"
#include "format/cursor.h"

/*
 * Adds the paths that the cache gives for a library's name, for any architecture. Builds for
 * particular processors come last. A damaged cache gives what it can.
 */
void linker_cache_find(struct cursor cache, const char *name, struct texts *paths);
