/* Taking a core of a live process, and the files that it has mapped. */
#pragma once

#include "format/core/core.h"

#include <sys/types.h>

/*
 * Stops every thread of the process, writes a sparse core to the empty regular file `fd`, and lets
 * the process go on as before, also after a failure. Its coredump_filter decides what is dumped.
 */
struct dbgfs_error *snapshot_write(pid_t pid, int fd);

/*
 * Opens the file of a module of that core, even in another mount namespace. A deleted or replaced
 * library needs CAP_CHECKPOINT_RESTORE or CAP_SYS_ADMIN. Without those, any other is opened by
 * its path, so check the result's identity.
 */
struct dbgfs_error *snapshot_open_module(pid_t pid, const struct core_module *module, int *fd);
