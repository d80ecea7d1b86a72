/*
 * Logs every call of a program, for `dbgfs trace`:
 *
 *     cc -g -finstrument-functions app.c trace_hook.c -o app
 *     ./app
 *     dbgfs trace app trace.log
 *
 * TRACE_FILE names another place for the log. It may be a pipe to a compressor. The program must
 * not fork without exec, and a crash loses the last few kilobytes.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define NOT_TRACED __attribute__((no_instrument_function))

int main(int argc, char **argv);

static FILE *log_file;

/* The priority puts this before the program's own constructors. */
NOT_TRACED __attribute__((constructor(101))) static void open_log(void)
{
    const char *path = getenv("TRACE_FILE");
    path = path ? path : "trace.log";
    log_file = fopen(path, "we");
    if (log_file)
        fprintf(log_file, "ADDRESS_OF_MAIN %p\n", (void *)main);
    else
        perror(path);
}

/* One fprintf is atomic, so the lines of different threads do not mix. */
NOT_TRACED static void log_call(char kind, void *function, void *caller)
{
    if (log_file)
        fprintf(log_file, "%c %lx %p %p\n", kind, (unsigned long)pthread_self(), function, caller);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the compiler chooses these names. */
void __cyg_profile_func_enter(void *function, void *caller) NOT_TRACED;
void __cyg_profile_func_exit(void *function, void *caller) NOT_TRACED;

void __cyg_profile_func_enter(void *function, void *caller)
{
    log_call('e', function, caller);
}

void __cyg_profile_func_exit(void *function, void *caller)
{
    log_call('x', function, caller);
}
/* NOLINTEND(bugprone-reserved-identifier) */
