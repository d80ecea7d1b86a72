/* A file or a directory tree on this machine. */
#include "source/source.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

enum {
    FRESH_MS = 700,
    TICK_MS = 12, /* A file can change again within one tick of the clock that stamps it. */
    MAX_DEPTH = 200,
    MAX_FILES = 4000000,
    MAX_NOTES = 100,
};

struct walk {
    const struct source *source;
    struct inventory *inventory;
    struct stat cache;
    bool saw_recent_change;
};

static bool claims(const char *text)
{
    return !text_after(text + strcspn(text, ":/"), "://") || strncasecmp(text, "file://", 7) == 0;
}

static char *path_of_url(const char *url)
{
    const char *encoded = url + strlen("file://");
    char *path = text_copy(text_after(encoded, "localhost/") ? strchr(encoded, '/') : encoded);
    char *out = path;
    for (const char *in = path; *in; in++) {
        char digits[4] = {'0', '0'};
        memcpy(digits + 2, in + 1, strnlen(in + 1, 2));
        const struct dbgfs_id byte = dbgfs_id_parse(digits, *in == '%' ? sizeof digits : 0);
        *out++ = (char)(byte.size ? byte.bytes[1] : *in);
        in += byte.size;
    }
    *out = '\0';
    return path;
}

/* The state is the path by which the source is reached once the mount point is covered. */
static struct dbgfs_error *start(struct source *source, const char *text)
{
    const struct dbgfs_resolver *resolver = source->resolver;
    AUTO_FREE char *given = strncasecmp(text, "file://", 7) ? text_copy(text) : path_of_url(text);
    char *name = source->name = path_absolute(given);
    for (size_t end = strlen(name); end > 1 && name[end - 1] == '/';)
        name[--end] = '\0';
    struct stat status;
    if (!source->is_optional) {
        if (stat(given, &status) != 0 || access(given, R_OK) != 0)
            return dbgfs_error_errno("%s", given);
        if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
            return dbgfs_error_new(DBGFS_CORRUPT, "%s: not a regular file or a directory", given);
    }
    AUTO_FREE char *real = resolver->covered >= 0 ? realpath(name, NULL) : NULL;
    const char *rest = real ? path_below(real, resolver->options->mountpoint) : NULL;
    source->state = rest ? descriptor_link(resolver->covered, rest) : text_copy(name);
    return NULL;
}

static char *reachable_path(const struct source *source, const char *path)
{
    return text_format("%s%s", (const char *)source->state, path + strlen(source->name));
}

static void add_line(struct texts *lines, const char *path, const char *text)
{
    if (lines->count < MAX_NOTES)
        VECTOR_PUSH(lines, text_format("%s: %s", path, text));
}

static bool is_withheld(const struct walk *walk, int parent, const char *name,
                        const struct stat *status, bool came_by_link)
{
    const struct dbgfs_resolver *resolver = walk->source->resolver;
    if (!resolver->options->public_only)
        return false;
    const mode_t needed = S_ISDIR(status->st_mode) ? S_IXOTH : S_IROTH;
    AUTO_CLOSE int fd = came_by_link ? openat(parent, name, O_PATH | O_CLOEXEC) : -1;
    AUTO_FREE char *real = descriptor_path(fd);
    return !(status->st_mode & needed) ||
           (came_by_link &&
            !(real && path_is_public(real, resolver->options->mountpoint, resolver->covered)));
}

static void add_file(struct walk *walk, const char *path, const struct stat *status)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const int64_t age = (now.tv_sec - status->st_ctim.tv_sec) * 1000 +
                        (now.tv_nsec - status->st_ctim.tv_nsec) / 1000000;
    walk->saw_recent_change |= age >= 0 && age < TICK_MS;
    const struct root root = {dbgfs_file_version(status), text_copy(path),
                              (uint64_t)status->st_size};
    VECTOR_PUSH(&walk->inventory->roots, root);
}

/* The kernel's own filesystems, and other dbgfs mounts, hold nothing of their own. */
static bool is_synthetic(int directory)
{
    struct statfs system;
    if (fstatfs(directory, &system) != 0)
        return false;
    return system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC ||
           (system.f_type == FUSE_SUPER_MAGIC &&
            faccessat(directory, DBGFS_CONTROL_DIRECTORY, F_OK, 0) == 0);
}

static void visit(struct walk *walk, int parent, const char *name, const char *path, size_t depth);

static void visit_directory(struct walk *walk, int parent, const char *name, const char *path,
                            size_t depth)
{
    AUTO_CLOSE int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) {
        add_line(&walk->inventory->problems, path, strerror(errno));
        return;
    }
    AUTO_TEXTS struct texts names = {0};
    const bool was_named = depth == 0 && !walk->source->is_optional;
    if ((!was_named && is_synthetic(fd)) || dbgfs_failed(directory_names(fd, ".", &names)))
        return;
    VECTOR_EACH(child, &names) {
        AUTO_FREE char *child_path = path_join(path, *child);
        if (walk->inventory->roots.count >= MAX_FILES) {
            add_line(&walk->inventory->problems, walk->source->name, "more than 4000000 files");
            return;
        }
        if (!text_equal(*child, ".git"))
            visit(walk, fd, *child, child_path, depth + 1);
    }
}

static void visit(struct walk *walk, int parent, const char *name, const char *path, size_t depth)
{
    struct inventory *inventory = walk->inventory;
    struct stat status;
    const bool exists = fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
    const bool is_link = exists && S_ISLNK(status.st_mode);
    if (!exists || (is_link && fstatat(parent, name, &status, 0) != 0)) {
        inventory->is_missing |= depth == 0;
        if (depth == 0 && !walk->source->is_optional)
            add_line(&inventory->problems, path, strerror(errno));
        else if (is_link)
            add_line(&inventory->notes, path, "a link that leads nowhere");
    } else if (is_withheld(walk, parent, name, &status, is_link || depth == 0)) {
        add_line(&inventory->notes, path, "left out, since other users cannot read it");
    } else if (S_ISREG(status.st_mode)) {
        /* An empty file is how debuginfod's client remembers a miss. */
        if (status.st_size > 0 || depth == 0)
            add_file(walk, path, &status);
    } else if (!S_ISDIR(status.st_mode) ||
               (status.st_ino == walk->cache.st_ino && status.st_dev == walk->cache.st_dev)) {
        return;
    } else if (is_link && depth > 0) {
        add_line(&inventory->notes, path,
                 "a link to a directory, not followed; name it as a source");
    } else if (depth > MAX_DEPTH) {
        add_line(&inventory->problems, path, "more than 200 directories deep");
    } else {
        visit_directory(walk, parent, name, path, depth);
    }
}

static void list(struct source *source, struct inventory *inventory)
{
    struct walk walk = {.source = source, .inventory = inventory};
    stat(cache_directory(source->resolver->cache), &walk.cache);
    visit(&walk, AT_FDCWD, source->state, source->name, 0);
    if (walk.saw_recent_change)
        clock_sleep(TICK_MS);
}

struct dbgfs_error *source_open_path(const char *path, struct dbgfs_blob **blob)
{
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd >= 0)
        return dbgfs_blob_of_path(fd, path, blob);
    const enum dbgfs_error_code code = errno == ENOENT   ? DBGFS_STALE
                                       : errno == EACCES ? DBGFS_ABSENT
                                                         : DBGFS_SYSTEM;
    return dbgfs_error_new(code, "%s", strerror(errno));
}

static struct dbgfs_error *open_root(struct source *source, const char *path,
                                     struct dbgfs_blob **blob)
{
    AUTO_FREE char *reachable = reachable_path(source, path);
    return source_open_path(reachable, blob);
}

const struct source_kind local_source = {.claims = claims,
                                         .start = start,
                                         .stop = free,
                                         .list = list,
                                         .open = open_root,
                                         .fresh_ms = FRESH_MS};
