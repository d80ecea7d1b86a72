/* Serving a mount from a process of its own. */
#pragma once

#include "serve.h"

struct daemon {
    pid_t pid;
    int lifeline;
};

enum daemon_life {
    DAEMON_DETACHED, /* Until it is unmounted. Its messages go to the system log. */
    DAEMON_TETHERED, /* Until daemon_stop, or the end of this process. It keeps standard error. */
};

/* Returns once the mount answers. The service's callbacks run in the daemon. No thread may exist.
 */
struct dbgfs_error *daemon_start(const struct service *service, enum daemon_life life,
                                 struct daemon *daemon);

/* Starts one that only removes `directory` in the end, however this process ends. */
struct dbgfs_error *daemon_start_remover(const char *directory, struct daemon *daemon);

/* Waits until a tethered daemon has cleared up and ended. */
void daemon_stop(struct daemon *daemon);
