/* Asking a running mount about itself. */
#pragma once

#include "dbgfs/error.h"

#include <jansson.h>

struct dbgfs_error *mounted_status(const char *mountpoint, json_t **status);
