/* Archives of files, laid over one another as a container's root filesystem is. */
#pragma once

#include "sysroot/sysroot.h"

/* Adds what a layer shows from under those that were added before, and then its whiteouts. */
struct dbgfs_error *layer_add_below(struct dbgfs_resolver *resolver, const struct dbgfs_file *layer,
                                    struct node *top);
