#include "command.h"

static struct dbgfs_error *run(struct invocation *invocation)
{
    fail_usage(invocation, "this command is not built yet");
}

const struct command symbolize_command = {
    .name = "symbolize", .usage = "", .help = "Not built yet", .run = run};
