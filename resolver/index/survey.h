/* What a package or archive says of its members without being unpacked. */
#pragma once

#include "dbgfs/blob.h"
#include "store/catalog.h"

/*
 * Adds hints to the labels of `added`, a container, and marks it DBGFS_LISTED if they are all that
 * it can hold. Damage is left for a scan to report.
 */
struct dbgfs_error *survey(struct dbgfs_blob *container, struct change *added);
