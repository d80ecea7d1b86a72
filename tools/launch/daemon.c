#include "launch/daemon.h"

#include "base/path.h"
#include "base/printable.h"
#include "base/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <syslog.h>

enum {
    MAX_MESSAGE_SIZE = 8192
};

struct birth {
    const struct service *service;
    enum daemon_life life;
    int channel; /* Carries the error, or a lone NUL once the mount answers. */
};

static void log_message(const char *message)
{
    AUTO_FREE char *printable = text_printable(message);
    syslog(LOG_WARNING, "%s", printable);
}

static void on_ready(void *context, struct dbgfs_resolver *resolver)
{
    const struct birth *birth = context;
    /* Whoever reads the caller's output must not have to wait for the daemon too. */
    AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = 0; fd <= (birth->life == DAEMON_DETACHED ? STDERR_FILENO : STDOUT_FILENO); fd++)
        dup2(null, fd);
    send(birth->channel, "", 1, MSG_NOSIGNAL);
    if (birth->service->on_ready)
        birth->service->on_ready(birth->service->context, resolver);
    /* It must not keep a filesystem busy. A tethered one works with its command's relative paths.
     */
    if (birth->life == DAEMON_DETACHED && chdir("/") != 0)
        log_message("cannot leave the working directory");
}

static void on_end(void *context)
{
    const struct birth *birth = context;
    if (birth->service->on_end)
        birth->service->on_end(birth->service->context);
}

static bool names_descriptor(const char *path, const char *number)
{
    const char *rest = text_after(path, "/dev/fd/") ?: text_after(path, "/proc/self/fd/");
    return rest && path_below(rest, number);
}

/* Whoever reads a pipe that the caller has must not have to wait for the daemon too. */
static void close_inherited(const struct dbgfs_options *options, int channel)
{
    AUTO_TEXTS struct texts numbers = {0};
    dbgfs_error_free(directory_names(AT_FDCWD, "/proc/self/fd", &numbers));
    VECTOR_EACH(number, &numbers) {
        const int fd = (int)strtol(*number, NULL, 10);
        bool is_needed =
            fd <= STDERR_FILENO || fd == channel || names_descriptor(options->mountpoint, *number);
        VECTOR_EACH(source, &options->sources)
            is_needed |= names_descriptor(*source, *number);
        if (!is_needed)
            close(fd);
    }
}

_Noreturn static void live(struct birth *birth)
{
    close_inherited(birth->service->options, birth->channel);
    /* The terminal's signals are for the command. */
    setsid();
    struct dbgfs_options options = *birth->service->options;
    if (birth->life == DAEMON_DETACHED)
        options.report = log_message;
    struct service service = *birth->service;
    service.options = &options;
    service.lifeline = birth->life == DAEMON_TETHERED ? birth->channel : -1;
    service.on_ready = on_ready;
    service.on_end = on_end;
    service.context = birth;
    const struct dbgfs_error *error = serve(&service);
    on_end(birth);
    send(birth->channel, error->message, strnlen(error->message, MAX_MESSAGE_SIZE), MSG_NOSIGNAL);
    _exit(EXIT_FAILURE);
}

struct dbgfs_error *daemon_start(const struct service *service, enum daemon_life life,
                                 struct daemon *daemon)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return dbgfs_error_errno("cannot start the daemon");
    *daemon = (struct daemon){fork(), ends[0]};
    if (daemon->pid == 0) {
        close(ends[0]);
        live(&(struct birth){service, life, ends[1]});
    }
    struct dbgfs_error *error =
        daemon->pid < 0 ? dbgfs_error_errno("cannot start the daemon") : NULL;
    close(ends[1]);
    char message[MAX_MESSAGE_SIZE + 1] = "the daemon ended as it started";
    const ssize_t size =
        error ? 0 : TEMP_FAILURE_RETRY(recv(ends[0], message, MAX_MESSAGE_SIZE, 0));
    if (size > 0)
        message[size] = '\0';
    if (!*message)
        return NULL;
    daemon_stop(daemon);
    return error ? error : dbgfs_error_new(DBGFS_SYSTEM, "%s", message);
}

struct dbgfs_error *daemon_start_remover(const char *directory, struct daemon *daemon)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return dbgfs_error_errno("cannot start the daemon");
    *daemon = (struct daemon){fork(), ends[1]};
    if (daemon->pid == 0) {
        close(ends[1]);
        setsid();
        TEMP_FAILURE_RETRY(read(ends[0], &(char){0}, 1));
        directory_remove(directory);
        _exit(EXIT_SUCCESS);
    }
    struct dbgfs_error *error =
        daemon->pid < 0 ? dbgfs_error_errno("cannot start the daemon") : NULL;
    close(ends[0]);
    return error;
}

void daemon_stop(struct daemon *daemon)
{
    file_close(&daemon->lifeline);
    if (daemon->pid > 0)
        TEMP_FAILURE_RETRY(waitpid(daemon->pid, NULL, 0));
    daemon->pid = 0;
}
