/* Shared by the unit tests: cmocka, a scratch directory, and fixtures built by real tools. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/file.h"

/* Set-up and tear-down that make a new, empty directory the current one. */
int scratch_enter(void **state);
int scratch_leave(void **state);

/* Runs a shell command, which must succeed. */
void shell(const char *format, ...) DBGFS_PRINTF(1);

/* These give descriptors that the caller closes. */
struct extent fixture_open(const char *path);
int fixture_create(const char *path);

void fixture_write(const char *path, const void *bytes, size_t size);

/* The next number of a sequence that depends only on the first `*state`. */
uint64_t seeded_random(uint64_t *state);

void assert_ok(struct dbgfs_error *error);
/* Checks the code and that the message holds `text`, and frees the error. */
void assert_fails(struct dbgfs_error *error, enum dbgfs_error_code code, const char *text);
