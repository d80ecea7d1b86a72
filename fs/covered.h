/* The directory under the mount point. `covered` may be -1, which holds nothing. */
#pragma once

#include "tree.h"

/* In the control directory: the covered files whose own names are taken by links. */
#define COVERED_DIRECTORY "covered"

enum shape covered_shape(int covered, const char *path);
struct dbgfs_error *covered_settle(int covered, const char *path, struct answer *answer);
void covered_list(int covered, const char *path, struct children *children);
