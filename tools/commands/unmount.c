#include "command.h"

#include "mounted.h"
#include "mounts.h"

#include <poll.h>
#include <sys/pidfd.h>

enum {
    EXIT_WAIT_MS = 2000
};

static const struct argp_option options[] = {
    {"lazy", 'l', NULL, 0, "Detach it even if it is in use; it ends with its last user", 0},
    {0},
};

static bool take_option(struct invocation *invocation, int key, const char *value)
{
    (void)value;
    *(bool *)invocation->own |= key == 'l';
    return key == 'l';
}

static struct dbgfs_error *run(struct invocation *invocation)
{
    const bool is_lazy = *(bool *)invocation->own;
    const char *given = invocation->arguments.items[0];
    AUTO_FREE char *path = mount_real_path(given);
    if (!path)
        return dbgfs_error_errno("%s", given);
    AUTO_TEXTS struct texts mounts = {0};
    mounts_list(&mounts);
    if (!texts_contain(&mounts, path))
        return dbgfs_error_new(DBGFS_SYSTEM, "%s: not a dbgfs mount", given);

    json_auto_t *status = NULL;
    if (!is_lazy)
        dbgfs_error_free(mounted_status(path, &status));
    AUTO_CLOSE int daemon =
        pidfd_open((pid_t)json_integer_value(json_object_get(status, "pid")), 0);
    TRY(mount_remove(path, is_lazy || mount_is_dead(path)));
    /* So that a script can go on to remove the sources or the cache. */
    if (daemon >= 0)
        poll(&(struct pollfd){daemon, POLLIN, 0}, 1, EXIT_WAIT_MS);
    return NULL;
}

const struct command unmount_command = {
    .name = "unmount",
    .usage = "MOUNTPOINT",
    .help = "Unmount a tree, and end its daemon",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = options,
    .own_size = sizeof(bool),
    .take_option = take_option,
    .run = run,
};
