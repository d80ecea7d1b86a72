#include "mounted.h"

#include "dbgfs/resolver.h"
#include "mounts.h"

struct dbgfs_error *mounted_status(const char *mountpoint, json_t **status)
{
    if (mount_is_dead(mountpoint))
        return dbgfs_error_new(DBGFS_SYSTEM, "%s: its daemon is gone; unmount it, or mount again",
                               mountpoint);
    AUTO_FREE char *path = text_format("%s/" DBGFS_CONTROL_DIRECTORY "/status", mountpoint);
    if ((*status = json_load_file(path, 0, NULL)))
        return NULL;
    return access(mountpoint, F_OK) != 0
               ? dbgfs_error_errno("%s", mountpoint)
               : dbgfs_error_new(DBGFS_SYSTEM, "%s: not a dbgfs mount of yours", mountpoint);
}
