/* A memory, of a minute and of fixed size, of what each server said it lacks. */
#pragma once

#include "base/digest.h"

struct misses;

struct misses *misses_create(void);
void misses_destroy(struct misses *misses);

/* `now` is from clock_now. */
void misses_add(struct misses *misses, struct digest server, const char *path, int64_t now);
bool misses_contain(struct misses *misses, struct digest server, const char *path, int64_t now);
