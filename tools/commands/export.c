#include "command.h"

static struct dbgfs_error *run(struct invocation *invocation)
{
    fail_usage(invocation, "this command is not built yet");
}

const struct command export_command = {
    .name = "export", .usage = "", .help = "Not built yet", .run = run};
