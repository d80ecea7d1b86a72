#include "command.h"

#include "launch/daemon.h"
#include "mounts.h"

#include <errno.h>
#include <fnmatch.h>

struct own {
    bool is_foreground;
    bool shares_private;
    struct texts fuse_options;
};

static const struct argp_option options[] = {
    {"foreground", 'f', NULL, 0, "Stay in the foreground", 0},
    {NULL, 'o', "OPTION,...", 0,
     "Mount options: source=SOURCE, cache=DIRECTORY, cache_size=SIZE, trust, offline, allow_other, "
     "share_private, and FUSE's own",
     0},
    {0},
};

/* Options of fstab that are for mount(8) or systemd, or that this filesystem cannot have. */
static const char *const ignored_options[] = {
    "defaults", "auto",  "noauto",   "nofail",      "_netdev",    "user",
    "user=*",   "users", "nouser",   "comment=*",   "[xX]-*",     "rw",
    "dev",      "suid",  "relatime", "strictatime", "nodiratime", "lazytime",
};

static bool is_ignored(const char *option)
{
    for (size_t i = 0; i < COUNT_OF(ignored_options); i++)
        if (fnmatch(ignored_options[i], option, 0) == 0)
            return true;
    return false;
}

static void take_mount_option(struct invocation *invocation, const char *option)
{
    struct own *own = invocation->own;
    const char *size = text_after(option, "cache_size=");
    const char *source = text_after(option, "source=");
    const char *cache = text_after(option, "cache=");
    if (source)
        texts_add(&invocation->options.sources, source);
    else if (cache)
        setenv("DBGFS_CACHE", cache, true);
    else if (size)
        invocation->options.cache_limit = parse_size(invocation, size);
    else if (text_equal(option, "trust"))
        invocation->options.trust = true;
    else if (text_equal(option, "offline"))
        invocation->options.offline = true;
    else if (text_equal(option, "share_private"))
        own->shares_private = true;
    else if (!is_ignored(option))
        texts_add(&own->fuse_options, option);
}

static bool take_option(struct invocation *invocation, int key, const char *value)
{
    struct own *own = invocation->own;
    own->is_foreground |= key == 'f';
    AUTO_TEXTS struct texts words = {0};
    if (key == 'o')
        texts_split(&words, value, ",");
    VECTOR_EACH(word, &words)
        take_mount_option(invocation, *word);
    return key == 'f' || key == 'o';
}

static struct dbgfs_error *claim_mountpoint(const char *given, char **path)
{
    /* A container's runtime may have made the mount, and passed its descriptor. */
    if (text_after(given, "/dev/fd/")) {
        *path = text_copy(given);
        return NULL;
    }
    if (!(*path = mount_real_path(given)))
        return errno == ENOENT
                   ? dbgfs_error_new(DBGFS_SYSTEM,
                                     "%s: no such directory to mount on; create it first", given)
                   : dbgfs_error_errno("%s", given);
    AUTO_TEXTS struct texts mounts = {0};
    mounts_list(&mounts);
    if (texts_contain(&mounts, *path)) {
        if (!mount_is_dead(*path))
            return dbgfs_error_new(DBGFS_SYSTEM, "%s is busy: dbgfs is already mounted there",
                                   given);
        TRY(mount_remove(*path, true));
    }
    struct stat status;
    if (stat(*path, &status) != 0)
        return dbgfs_error_errno("%s", given);
    return S_ISDIR(status.st_mode) ? NULL
                                   : dbgfs_error_new(DBGFS_SYSTEM, "%s: not a directory", given);
}

/* The last argument was taken for a source like the others. */
static void drop_source(struct invocation *invocation, const char *text)
{
    struct texts *sources = &invocation->options.sources;
    size_t index = invocation->named_sources - 1;
    while (!text_equal(sources->items[index], text))
        index--;
    free(sources->items[index]);
    memmove(sources->items + index, sources->items + index + 1,
            (--sources->count - index) * sizeof *sources->items);
}

static struct dbgfs_error *run(struct invocation *invocation)
{
    struct own *own = invocation->own;
    AUTO_TEXTS struct texts fuse_options = TAKE(own->fuse_options);
    const char *given = invocation->arguments.items[invocation->arguments.count - 1];
    drop_source(invocation, given);
    AUTO_FREE char *mountpoint = NULL;
    TRY(claim_mountpoint(given, &mountpoint));
    invocation->options.mountpoint = mountpoint;
    invocation->options.serves_early = true;
    invocation->options.public_only =
        texts_contain(&fuse_options, "allow_other") && !own->shares_private;
    const struct service service = {
        .options = &invocation->options, .fuse_options = fuse_options, .lifeline = -1};
    return own->is_foreground ? serve(&service)
                              : daemon_start(&service, DAEMON_DETACHED, &(struct daemon){0});
}

const struct command mount_command = {
    .name = "mount",
    .usage = "[SOURCE]... MOUNTPOINT",
    .help = "Mount the tree of debug files\v"
            "It returns once the mount answers. What the directory held stays visible. With "
            "allow_other, only files that every user can read are served, unless share_private is "
            "given too.\n\n"
            "Example: dbgfs mount ./packages ~/dbg\n"
            "         gdb -iex \"set debug-file-directory $HOME/dbg\" ./app",
    .takes = RESOLVES,
    .least_arguments = 1,
    .most_arguments = SIZE_MAX,
    .options = options,
    .own_size = sizeof(struct own),
    .take_option = take_option,
    .arguments_are_sources = true,
    .run = run,
};
