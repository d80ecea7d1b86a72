#include "net/aws.h"

#include "base/file.h"
#include "base/text.h"
#include "net/clock.h"
#include "net/state.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

enum {
    TIME_LIMIT = 60 * SECOND,
    OUTPUT_LIMIT = 1 << 20,
};

DEFINE_AUTO(json_t, json_decref)

static struct dbgfs_error *spawn(const char *command, int output, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    /* The calling thread may block every signal. */
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    const char *arguments[] = {"sh", "-c", command, NULL};
    const int failure =
        posix_spawn(child, "/bin/sh", &actions, &attributes, (char *const *)arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = failure;
    return failure ? dbgfs_error_errno("cannot start it") : NULL;
}

/* Reads until the child has exited, not until the pipe closes: it may leave a daemon behind. */
static struct dbgfs_error *collect(pid_t child, int input, const struct net_watch *watch,
                                   struct buffer *output, int *status)
{
    struct pollfd pipe = {.fd = input, .events = POLLIN};
    const int64_t deadline = clock_ms() + TIME_LIMIT;
    for (bool exited = false;;) {
        char piece[4096];
        if (poll(&pipe, 1, exited ? 0 : TICK) > 0) {
            const ssize_t got = read(input, piece, sizeof piece);
            if (got > 0)
                buffer_append(output, piece, (size_t)got);
            else
                pipe.fd = -1;
        } else if (exited) {
            return NULL;
        }
        exited = exited || waitpid(child, status, WNOHANG) != 0;
        struct dbgfs_error *error = net_check(watch);
        if (!error && (clock_ms() > deadline || output->count > OUTPUT_LIMIT))
            error = dbgfs_error_new(DBGFS_SYSTEM, "it took over 60 s, or printed over 1 MiB");
        if (error && !exited && kill(child, SIGKILL) == 0)
            waitpid(child, NULL, 0);
        TRY(error);
    }
}

static struct dbgfs_error *parse_expiry(const char *text, time_t *expiry)
{
    struct tm parts = {0};
    const char *zone = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);
    if (zone)
        zone += strspn(zone, ".0123456789");
    if (!zone || (*zone && !strptime(zone, "%z", &parts)))
        return dbgfs_error_new(DBGFS_SYSTEM, "its Expiration is not an ISO 8601 time");
    const long offset = parts.tm_gmtoff;
    *expiry = timegm(&parts) - offset;
    return NULL;
}

static char *member(const json_t *object, const char *name)
{
    const char *value = json_string_value(json_object_get(object, name));
    return value && *value ? text_copy(value) : NULL;
}

static struct dbgfs_error *parse_keys(const struct buffer *output, struct aws_keys *keys)
{
    AUTO(json_decref) json_t *root = json_loadb((char *)output->items, output->count, 0, NULL);
    if (!root)
        return dbgfs_error_new(DBGFS_SYSTEM, "its output is not JSON");
    CLEANUP(aws_keys_clear)
    struct aws_keys fresh = {
        .id = member(root, "AccessKeyId"),
        .secret = member(root, "SecretAccessKey"),
        .token = member(root, "SessionToken"),
    };
    TRY(aws_keys_check(&fresh));
    AUTO_FREE char *expiry = member(root, "Expiration");
    if (expiry)
        TRY(parse_expiry(expiry, &fresh.expiry));
    aws_keys_clear(keys);
    *keys = TAKE(fresh);
    return NULL;
}

struct dbgfs_error *aws_process_run(const char *command, const struct net_watch *watch,
                                    struct aws_keys *keys)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return dbgfs_error_errno("cannot make a pipe");
    AUTO_CLOSE int input = ends[0];
    pid_t child = 0;
    struct dbgfs_error *error = spawn(command, ends[1], &child);
    close(ends[1]);
    TRY(error);
    AUTO_BUFFER struct buffer output = {0};
    int status = 0;
    TRY(collect(child, input, watch, &output, &status));
    if (status != 0)
        return dbgfs_error_new(DBGFS_SYSTEM, "it failed");
    return parse_keys(&output, keys);
}
