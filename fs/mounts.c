#include "mounts.h"

#include "base/file.h"
#include "base/path.h"
#include "base/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/vfs.h>
#include <sys/wait.h>

void mounts_list(struct texts *paths)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    for (const struct mntent *entry; table && (entry = getmntent(table));)
        if (text_equal(entry->mnt_type, "fuse.dbgfs"))
            texts_add(paths, entry->mnt_dir);
    if (table)
        endmntent(table);
}

bool mount_is_dead(const char *path)
{
    struct statfs system;
    return statfs(path, &system) != 0 && (errno == ENOTCONN || errno == ECONNABORTED);
}

char *mount_real_path(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
    return descriptor_path(fd);
}

/* A normal user needs libfuse's setuid helper. */
static struct dbgfs_error *ask_helper(const char *path, bool is_lazy)
{
    const char *const arguments[] = {"fusermount3", is_lazy ? "-uqz" : "-uq", "--", path, NULL};
    pid_t helper = 0;
    int status = 0;
    if ((errno = posix_spawnp(&helper, arguments[0], NULL, NULL, (char **)arguments, environ)) ||
        waitpid(helper, &status, 0) < 0)
        return dbgfs_error_errno("%s: cannot run fusermount3 to unmount it", path);
    return status == 0 ? NULL
                       : dbgfs_error_new(DBGFS_SYSTEM,
                                         "%s: cannot unmount: it is busy, or another user's", path);
}

struct dbgfs_error *mount_remove(const char *path, bool is_lazy)
{
    if (umount2(path, UMOUNT_NOFOLLOW | (is_lazy ? MNT_DETACH : 0)) == 0)
        return NULL;
    if (errno == EPERM)
        return ask_helper(path, is_lazy);
    if (errno == EBUSY)
        return dbgfs_error_new(DBGFS_SYSTEM,
                               "%s is busy: close the programs that use it, or add --lazy", path);
    return dbgfs_error_errno("%s: cannot unmount", path);
}
