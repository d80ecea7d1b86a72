/* Keeping gdb from running what the sources hold, unless the user trusts them. */
#pragma once

#include "tree.h"

/* Whether a debugger would run a file of this name, and the user has not allowed that. */
bool is_withheld(const struct request *request, const char *path);

/* DBGFS_ABSENT if a program that the caller has loaded could make it run these bytes. */
struct dbgfs_error *scripts_check(const struct request *request, const struct dbgfs_blob *blob);
