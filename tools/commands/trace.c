#include "command.h"

static struct dbgfs_error *run(struct invocation *invocation)
{
    fail_usage(invocation, "this command is not built yet");
}

const struct command trace_command = {
    .name = "trace", .usage = "", .help = "Not built yet", .run = run};
