#include "serve.h"

#include "area.h"
#include "base/parallel.h"
#include "base/tree.h"
#include "mounts.h"
#include "operations.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/sysmacros.h>

enum {
    /* A request that waits holds a thread, and must never keep another from being answered. */
    MAX_THREADS = 4096,
    IDLE_THREADS = 16,
    UNMOUNT_CHECK_MS = 1000,
    FUSE_MAJOR_NUMBER = 10,
    FUSE_MINOR_NUMBER = 229,
};

struct loop {
    struct fuse_session *session;
    int ended;
};

struct dbgfs_error *fuse_check(void)
{
    AUTO_CLOSE int fd = open("/dev/fuse", O_RDWR | O_CLOEXEC);
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0 &&
        status.st_rdev == makedev(FUSE_MAJOR_NUMBER, FUSE_MINOR_NUMBER))
        return NULL;
    return dbgfs_error_new(
        DBGFS_SYSTEM,
        "cannot use /dev/fuse: %s; load the fuse module, or give the container the device",
        fd < 0 ? strerror(errno) : "it is not the FUSE device");
}

static struct dbgfs_error *start_session(const struct service *service, struct filesystem *fs,
                                         struct fuse_session **session)
{
    struct fuse_args arguments = FUSE_ARGS_INIT(0, NULL);
    fuse_opt_add_arg(&arguments, "dbgfs");
    fuse_opt_add_arg(&arguments, "-ofsname=dbgfs");
    VECTOR_EACH(option, &service->fuse_options) {
        fuse_opt_add_arg(&arguments, "-o");
        fuse_opt_add_arg(&arguments, *option);
    }
    fuse_opt_add_arg(&arguments, "-oro,nosuid,nodev,default_permissions,subtype=dbgfs");
    *session = fuse_session_new(&arguments, &operations, sizeof operations, fs);
    fuse_opt_free_args(&arguments);
    if (*session && fuse_session_mount(*session, service->options->mountpoint) == 0)
        return NULL;
    if (*session)
        fuse_session_destroy(*session);
    return dbgfs_error_new(DBGFS_SYSTEM, "cannot mount");
}

/* libfuse and its helper say why they fail on standard error. That becomes the error's cause. */
static struct dbgfs_error *mount_quietly(const struct service *service, struct filesystem *fs,
                                         struct fuse_session **session)
{
    AUTO_CLOSE int saved = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3);
    AUTO_CLOSE int capture = memfd_create("stderr", MFD_CLOEXEC);
    dup2(capture, STDERR_FILENO);
    const bool failed = dbgfs_failed(start_session(service, fs, session));
    dup2(saved, STDERR_FILENO);
    char cause[512] = "";
    if (!failed)
        return NULL;
    if (pread(capture, cause, sizeof cause - 1, 0) < 0)
        *cause = '\0';
    return dbgfs_error_new(DBGFS_SYSTEM, "%s: cannot mount: %.*s", service->options->mountpoint,
                           (int)strcspn(cause, "\n"), cause);
}

static void *run_loop(void *context)
{
    const struct loop *loop = context;
    struct fuse_loop_config *config = memory_check(fuse_loop_cfg_create());
    fuse_loop_cfg_set_max_threads(config, MAX_THREADS);
    fuse_loop_cfg_set_idle_threads(config, IDLE_THREADS);
    fuse_session_loop_mt(loop->session, config);
    fuse_loop_cfg_destroy(config);
    eventfd_write(loop->ended, 1);
    return NULL;
}

/* A mount may stay up for months, and should hold neither files nor the memory of past work. */
static void rest(void *context)
{
    struct tree *tree = context;
    readers_clear(&tree->readers);
    dbgfs_resolver_rest(tree->resolver);
    malloc_trim(0);
}

static void ignore_log(enum fuse_log_level level, const char *format, va_list arguments)
{
    (void)level, (void)format, (void)arguments;
}

static bool is_gone(struct fuse_session *session)
{
    struct pollfd device = {.fd = fuse_session_fd(session)};
    return poll(&device, 1, 0) > 0 && device.revents & POLLERR;
}

static void wait_for_end(const struct service *service, const struct loop *loop,
                         const sigset_t *signals)
{
    AUTO_CLOSE int signalled = signalfd(-1, signals, SFD_CLOEXEC);
    struct pollfd ends[] = {
        {signalled, POLLIN, 0}, {service->lifeline, POLLIN, 0}, {loop->ended, POLLIN, 0}};
    /*
     * After an unmount, the loop ends only once its threads have, however long their work takes.
     * Polling the device too would tell at once, but would wake this thread for every request.
     */
    while (poll(ends, COUNT_OF(ends), UNMOUNT_CHECK_MS) <= 0 && !is_gone(loop->session))
        continue;
}

/* Not libfuse's way, which closes the device while its threads may still reply on it. */
static void unmount(const char *mountpoint, struct fuse_session *session)
{
    if (!is_gone(session) && !text_after(mountpoint, "/dev/fd/"))
        dbgfs_error_free(mount_remove(mountpoint, true));
}

/* -1 if there is nothing in it to keep visible. */
static int open_covered(const char *mountpoint)
{
    AUTO_TEXTS struct texts names = {0};
    dbgfs_error_free(directory_names(AT_FDCWD, mountpoint, &names));
    return names.count > 0 ? open(mountpoint, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
}

struct dbgfs_error *serve(const struct service *service)
{
    const struct dbgfs_options *options = service->options;
    if (!text_after(options->mountpoint, "/dev/fd/"))
        TRY(fuse_check());
    AUTO_RESOLVER struct dbgfs_resolver *resolver = NULL;
    TRY(dbgfs_resolver_open(options, &resolver));
    AUTO_CLOSE int covered = open_covered(options->mountpoint);
    AUTO(tree_destroy) struct tree *tree = tree_create(resolver, options, covered);
    struct filesystem fs = {.tree = tree, .report = options->report};

    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    struct loop loop = {0};
    TRY(mount_quietly(service, &fs, &loop.session));
    loop.ended = eventfd(0, EFD_CLOEXEC);
    inodes_start(&fs.inodes);

    pthread_t thread;
    struct dbgfs_error *error = waits_start(&fs.waits, rest, tree);
    if (!error && !(error = thread_start(&thread, run_loop, &loop))) {
        pthread_detach(thread);
        if (service->on_ready)
            service->on_ready(service->context, resolver);
        if (service->expected)
            prefetcher_expect(tree, service->expected);
        wait_for_end(service, &loop, &signals);
    }
    fuse_set_log_func(ignore_log);
    fuse_session_exit(loop.session);
    unmount(options->mountpoint, loop.session);
    TRY(error);
    if (service->on_end)
        service->on_end(service->context);
    const bool is_idle = waits_close(&fs.waits) && prefetcher_stop(tree->prefetcher);
    if (!dbgfs_resolver_rest(resolver) || !is_idle)
        _exit(EXIT_SUCCESS);
    exit(EXIT_SUCCESS);
}
