#include "launch/supervise.h"

#include "command.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNALLED = 128,
};

_Noreturn static void become(const struct child_plan *plan, pid_t parent, const sigset_t *mask,
                             const struct sigaction *on_child)
{
    if (plan->prepare)
        plan->prepare(plan->context);
    /* SIGKILL cannot be passed on by hand. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(EXIT_FAILURE);
    setrlimit(RLIMIT_NOFILE, &plan->file_limit);
    sigaction(SIGCHLD, on_child, NULL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(plan->words[0], plan->words);
    const int cause = errno;
    say("%s: %s", plan->words[0], strerror(cause));
    _exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

/* Takes the signal's default action, which returns if that is only to stop. */
static void suffer(int number)
{
    sigset_t one;
    sigset_t saved;
    sigemptyset(&one);
    sigaddset(&one, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &one, &saved);
    sigprocmask(SIG_SETMASK, &saved, NULL);
}

static int follow(pid_t child, const sigset_t *all)
{
    for (;;) {
        siginfo_t info;
        int status = 0;
        const int number = sigwaitinfo(all, &info);
        /* What the terminal sends, the command has had too; but a hang-up is for the leader alone.
         */
        if (number > 0 && number != SIGCHLD && info.si_pid != child &&
            (info.si_code != SI_KERNEL || (number == SIGHUP && getsid(0) == getpid())))
            kill(child, number);
        if (waitpid(child, &status, WNOHANG | WUNTRACED) != child)
            continue;
        if (!WIFSTOPPED(status))
            return status;
        /* A shell's job control watches this process. SIGSTOP comes from elsewhere, as may SIGCONT.
         */
        if (WSTOPSIG(status) != SIGSTOP)
            suffer(WSTOPSIG(status));
    }
}

struct dbgfs_error *supervise(const struct child_plan *plan, int *wait_status)
{
    sigset_t all;
    sigset_t mask;
    struct sigaction on_child;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child);
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child < 0)
        return dbgfs_error_errno("cannot start %s", plan->words[0]);
    if (child == 0)
        become(plan, parent, &mask, &on_child);
    *wait_status = follow(child, &all);
    return NULL;
}

int status_to_pass_on(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    prctl(PR_SET_DUMPABLE, 0); /* The command's core is the one that matters. */
    suffer(WTERMSIG(wait_status));
    return EXIT_SIGNALLED + WTERMSIG(wait_status);
}
