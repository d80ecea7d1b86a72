#include "launch/namespace.h"

#include "base/file.h"
#include "base/path.h"
#include "base/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

enum {
    MAX_ENTRIES = 20000 /* Each takes a mount, of which the kernel allows 100,000. */
};

static struct dbgfs_error *write_setting(const char *path, const char *text)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && write(fd, text, strlen(text)) >= 0 ? NULL : dbgfs_error_errno("%s", path);
}

/* The user keeps their own IDs, and so the command gains no privilege when it is executed. */
static struct dbgfs_error *enter_user_namespace(void)
{
    AUTO_FREE char *user = text_format("%u %u 1", geteuid(), geteuid());
    AUTO_FREE char *group = text_format("%u %u 1", getegid(), getegid());
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0)
        return dbgfs_error_errno("cannot make a user namespace");
    TRY(write_setting("/proc/self/setgroups", "deny"));
    TRY(write_setting("/proc/self/uid_map", user));
    return write_setting("/proc/self/gid_map", group);
}

struct dbgfs_error *namespace_enter(void)
{
    if (unshare(CLONE_NEWNS) != 0)
        TRY(enter_user_namespace());
    /* Mounts made outside still show here, but none made here shows outside. */
    return mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0
               ? NULL
               : dbgfs_error_errno("cannot make the mounts private");
}

static struct dbgfs_error *bind_entry(int real, int graft, const char *name)
{
    struct stat status;
    AUTO_FREE char *from = descriptor_link(real, name);
    AUTO_FREE char *to = descriptor_link(graft, name);
    /* A mount that refuses this process still has a place, which is a directory. */
    if (fstatat(real, name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
        if (errno == ENOENT)
            return NULL;
        status.st_mode = S_IFDIR;
    }
    if (S_ISLNK(status.st_mode)) {
        AUTO_FREE char *target = link_read(from);
        return !target || symlinkat(target, graft, name) == 0 ? NULL
                                                              : dbgfs_error_errno("%s", name);
    }
    if ((S_ISDIR(status.st_mode) ? mkdirat(graft, name, 0700) : mknodat(graft, name, S_IFREG, 0)) !=
            0 ||
        (mount(from, to, NULL, MS_BIND | MS_REC, NULL) != 0 && errno != ENOENT))
        return dbgfs_error_errno("%s", name);
    return NULL;
}

static struct dbgfs_error *mount_tmpfs(const char *directory, mode_t mode, int *graft)
{
    AUTO_FREE char *permissions = text_format("%o", (mode & 0777) | S_IRWXU);
    AUTO_CLOSE int context = fsopen("tmpfs", FSOPEN_CLOEXEC);
    if (context < 0 || fsconfig(context, FSCONFIG_SET_STRING, "mode", permissions, 0) != 0 ||
        fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0 ||
        (*graft = fsmount(context, FSMOUNT_CLOEXEC, 0)) < 0 ||
        move_mount(*graft, "", AT_FDCWD, directory, MOVE_MOUNT_F_EMPTY_PATH) != 0)
        return dbgfs_error_errno("cannot mount");
    return NULL;
}

/* A mount on "/" is seen only by a process that makes it its root. */
static struct dbgfs_error *take_as_root(int graft)
{
    AUTO_FREE char *path = descriptor_link(graft, "");
    return chroot(path) == 0 ? NULL : dbgfs_error_errno("cannot change the root");
}

/* The working directory stays the real one, so that relative paths are written as usual. */
static struct dbgfs_error *graft_directory(struct grafts *grafts, const char *directory)
{
    AUTO_CLOSE int real = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct stat status;
    if (real < 0 || fstat(real, &status) != 0)
        return dbgfs_error_errno("cannot open");
    VECTOR_EACH(device, &grafts->devices)
        if (*device == status.st_dev)
            return NULL;
    AUTO_TEXTS struct texts names = {0};
    TRY(directory_names(real, ".", &names));
    if (names.count > MAX_ENTRIES)
        return dbgfs_error_new(DBGFS_LIMIT, "it has more than %d entries", MAX_ENTRIES);
    AUTO_CLOSE int graft = -1;
    TRY(mount_tmpfs(directory, status.st_mode, &graft));
    struct dbgfs_error *error = NULL;
    VECTOR_EACH(name, &names)
        error = error ? error : bind_entry(real, graft, *name);
    if (!error && text_equal(directory, "/"))
        error = take_as_root(graft);
    if (error || fstat(graft, &status) != 0) {
        AUTO_FREE char *path = descriptor_link(graft, "");
        umount2(path, MNT_DETACH);
        return error ? error : dbgfs_error_errno("cannot mount");
    }
    VECTOR_PUSH(&grafts->devices, status.st_dev);
    texts_add(&grafts->paths, directory);
    return NULL;
}

const char *graft_obstacle(const char *path)
{
    const char *relative = *path == '/' ? text_after(path, "/proc/self/cwd/") : path;
    if (!relative)
        return text_after(path, "/proc/") ? "it is under /proc" : NULL;
    while (text_after(relative, "./"))
        relative += 2;
    AUTO_FREE char *first = path_shift(&relative);
    return *relative && access(first, F_OK) == 0 && !text_equal(first, "..")
               ? NULL
               : "it would be in or above the working directory, which has to stay writable";
}

struct dbgfs_error *grafts_show(struct grafts *grafts, const char *path, const char *target)
{
    if (graft_obstacle(path))
        return dbgfs_error_new(DBGFS_LIMIT, "%s: %s", path, graft_obstacle(path));
    AUTO_FREE char *absolute = path_absolute(path);
    AUTO_FREE char *here = text_copy("/");
    for (const char *rest = absolute + strspn(absolute, "/"); *rest;) {
        AUTO_FREE char *name = path_shift(&rest);
        AUTO_FREE char *next = path_join(here, name);
        if (faccessat(AT_FDCWD, next, F_OK, AT_SYMLINK_NOFOLLOW) != 0) {
            TRY(dbgfs_error_wrap(graft_directory(grafts, here), "%s", here));
            if ((*rest || !target ? mkdir(next, 0755) : symlink(target, next)) != 0)
                return dbgfs_error_errno("%s", next);
        }
        free(here);
        if (!(here = *rest ? realpath(next, NULL) : TAKE(next)))
            return dbgfs_error_errno("%s", next);
    }
    return NULL;
}

struct dbgfs_error *grafts_seal(struct grafts *grafts)
{
    struct dbgfs_error *error = NULL;
    VECTOR_EACH(path, &grafts->paths)
        if (mount(NULL, *path, NULL, MS_REMOUNT | MS_RDONLY, NULL) != 0 && !error)
            error = dbgfs_error_errno("cannot make %s read-only", *path);
    texts_clear(&grafts->paths);
    free(grafts->devices.items);
    *grafts = (struct grafts){0};
    return error;
}
