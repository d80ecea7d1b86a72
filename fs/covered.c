#include "covered.h"

#include "area.h"
#include "base/path.h"
#include "base/tree.h"

#include <fcntl.h>
#include <limits.h>

static enum shape shape_of(const struct stat *status)
{
    if (S_ISDIR(status->st_mode))
        return SHAPE_DIRECTORY;
    return S_ISLNK(status->st_mode)   ? SHAPE_LINK
           : S_ISREG(status->st_mode) ? SHAPE_FILE
                                      : SHAPE_ABSENT;
}

static bool look(const struct covered *covered, const char *path, struct stat *status)
{
    return covered->fd >= 0 && fstatat(covered->fd, path, status, AT_SYMLINK_NOFOLLOW) == 0 &&
           (!covered->is_shared || path_is_public(path, "", covered->fd));
}

enum shape covered_shape(const struct covered *covered, const char *path)
{
    struct stat status;
    return look(covered, path, &status) ? shape_of(&status) : SHAPE_ABSENT;
}

struct dbgfs_error *covered_settle(const struct covered *covered, const char *path,
                                   struct answer *answer)
{
    struct stat status;
    if (!look(covered, path, &status) || (answer->shape = shape_of(&status)) == SHAPE_ABSENT)
        return dbgfs_error_new(DBGFS_ABSENT, "not in the covered directory");
    if (answer->shape == SHAPE_DIRECTORY)
        return NULL;
    if (answer->shape == SHAPE_LINK) {
        answer->target = memory_zeroed(PATH_MAX + 1, 1);
        return readlinkat(covered->fd, path, answer->target, PATH_MAX) < 0
                   ? dbgfs_error_errno("cannot read the link")
                   : NULL;
    }
    /* The mount's owner owns everything in it, so others keep only what all may do. */
    answer->mode = S_IRUSR | (status.st_mode & (S_IXUSR | S_IROTH | S_IXOTH));
    answer->mode |= (answer->mode & S_IRWXO) << 3;
    answer->modified = status.st_mtime;
    const int fd = openat(covered->fd, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    return fd < 0 ? dbgfs_error_errno("cannot open") : dbgfs_blob_of_source(fd, &answer->blob);
}

void covered_list(const struct covered *covered, const char *path, struct children *children)
{
    AUTO_TEXTS struct texts names = {0};
    struct stat status;
    const char *directory = *path ? path : ".";
    if (!look(covered, directory, &status) || (covered->is_shared && !(status.st_mode & S_IROTH)) ||
        dbgfs_failed(directory_names(covered->fd, directory, &names)))
        return;
    VECTOR_EACH(name, &names) {
        AUTO_FREE char *child = path_join(path, *name);
        const enum shape shape = covered_shape(covered, child);
        if (shape != SHAPE_ABSENT)
            children_add(children, *name, shape);
    }
}
