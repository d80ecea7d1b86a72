#include "launch/place.h"

#include "base/path.h"
#include "mounts.h"

#include <unistd.h>

static void sweep(const char *prefix)
{
    AUTO_TEXTS struct texts mounts = {0};
    mounts_list(&mounts);
    VECTOR_EACH(path, &mounts)
        if (text_after(path_base(*path), prefix) && mount_is_dead(*path) &&
            !dbgfs_failed(mount_remove(*path, true)))
            rmdir(*path);
}

bool needs_no_quoting(const char *path)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+@";
    return !path[strspn(path, plain)];
}

struct dbgfs_error *place_make(char **path)
{
    AUTO_FREE char *prefix = text_format("dbgfs-run-%u-", getuid());
    sweep(prefix);
    const char *const parents[] = {getenv("TMPDIR"), getenv("XDG_RUNTIME_DIR"), "/tmp", "/dev/shm"};
    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        AUTO_FREE char *parent = parents[i] ? realpath(parents[i], NULL) : NULL;
        if (!parent || !needs_no_quoting(parent))
            continue;
        AUTO_FREE char *made = text_format("%s/%sXXXXXX", parent, prefix);
        if (mkdtemp(made)) {
            *path = TAKE(made);
            return NULL;
        }
    }
    return dbgfs_error_errno("cannot make a directory in TMPDIR or /tmp");
}
