#include "command.h"

static struct dbgfs_error *run(struct invocation *invocation)
{
    fail_usage(invocation, "this command is not built yet");
}

const struct command replay_command = {
    .name = "replay", .usage = "", .help = "Not built yet", .run = run};
