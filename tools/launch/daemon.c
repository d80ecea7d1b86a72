#include "launch/daemon.h"

#include "base/printable.h"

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

_Noreturn static void live(struct birth *birth)
{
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

void daemon_stop(struct daemon *daemon)
{
    file_close(&daemon->lifeline);
    if (daemon->pid > 0)
        TEMP_FAILURE_RETRY(waitpid(daemon->pid, NULL, 0));
    daemon->pid = 0;
}
