/* A memory, of a minute and of fixed size, of what each server said it lacks. */
#pragma once

#include "base/digest.h"

struct absences;

struct absences *absences_create(void);
void absences_destroy(struct absences *absences);

/* `now` is from clock_ms. */
void absences_add(struct absences *absences, struct digest server, const char *path, int64_t now);
bool absences_contain(struct absences *absences, struct digest server, const char *path,
                      int64_t now);
