#include "launch/launch.h"

static struct dbgfs_error *run(struct invocation *invocation)
{
    if (!invocation->rest || !*invocation->rest)
        fail_usage(invocation, "put the command to run after '--'");
    return launch(invocation, &(struct launch_plan){.command = *invocation->rest,
                                                    .arguments = invocation->rest + 1});
}

const struct command run_command = {
    .name = "run",
    .usage = "[SOURCE]... -- COMMAND [ARG]...",
    .help = "Run a command so that it finds the sources' debug files\v"
            "gdb and lldb are pointed at a private mount, and given a core as by 'replay'. Any "
            "other command sees the tree at "
            "/usr/lib/debug, in a mount namespace of its own. The exit status is the command's.\n\n"
            "Example: dbgfs run libc6-dbg.deb -- gdb ./app core",
    .takes = RESOLVES | TAKES_COMMAND,
    .most_arguments = SIZE_MAX,
    .arguments_are_sources = true,
    .run = run,
};
