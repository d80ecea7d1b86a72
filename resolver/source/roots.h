/* Lists of roots that are kept in the order of their paths. */
#pragma once

#include "store/catalog.h"

int roots_by_path(const void *a, const void *b);

/* NULL if there is none. */
struct root *roots_find(const struct roots *roots, const char *path);

void roots_add_all(struct roots *to, const struct roots *from);
