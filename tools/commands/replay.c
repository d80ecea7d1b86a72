#include "launch/debugger.h"
#include "launch/launch.h"

enum {
    KEY_WITH = 'w',
    KEY_NUMBER = 'n',
};

struct settings {
    const char *debugger;
    size_t number;
};

static const struct argp_option options[] = {
    {"with", KEY_WITH, "DEBUGGER", 0, "Use this gdb or lldb, by name or path (default: gdb)", 0},
    {"number", KEY_NUMBER, "N", 0, "Open the Nth core of a file that holds several", 0},
    {0},
};

static bool take_option(struct invocation *invocation, int key, const char *value)
{
    struct settings *settings = invocation->own;
    char *end = NULL;
    if (key == KEY_WITH)
        settings->debugger = value;
    else if (key == KEY_NUMBER &&
             (*value == '-' || !(settings->number = strtoul(value, &end, 10)) || *end))
        fail_usage(invocation, "'%s' is not a number from 1 up", value);
    return key == KEY_WITH || key == KEY_NUMBER;
}

static struct dbgfs_error *run(struct invocation *invocation)
{
    const struct settings *settings = invocation->own;
    const struct launch_plan plan = {
        .command = settings->debugger ? settings->debugger : "gdb",
        .arguments = invocation->rest ? invocation->rest : (char *[]){NULL},
        .core = invocation->arguments.items[0],
        .number = settings->number,
    };
    if (debugger_identify(plan.command) == CLIENT_OTHER)
        return dbgfs_error_new(DBGFS_ABSENT,
                               "%s: not a gdb or lldb on this machine; name one with --with",
                               plan.command);
    return launch(invocation, &plan);
}

const struct command replay_command = {
    .name = "replay",
    .usage = "RECORDING|CORE|URL [-- DEBUGGER_ARG...]",
    .help =
        "Open a recording or a core in a debugger\v"
        "The debugger gets the program, libraries and source files of the process that crashed, "
        "and never this machine's other files of the same paths. Nothing from the recording "
        "is run without --trust, which an rr trace needs. The exit status is the debugger's."
        "\n\nExample: dbgfs replay crash.tar.zst -- -batch -ex backtrace",
    .takes = RESOLVES | TAKES_COMMAND,
    .least_arguments = 1,
    .most_arguments = 1,
    .options = options,
    .own_size = sizeof(struct settings),
    .take_option = take_option,
    .run = run,
};
