#include "pack/core_options.h"

#include "net/remote.h"

bool core_options_take(const struct invocation *invocation, struct core_options *options, int key,
                       const char *value)
{
    struct stat status;
    if (key == KEY_ROOT && (stat(value, &status) != 0 || !S_ISDIR(status.st_mode)))
        fail_usage(invocation, "--root: %s is not a directory", value);
    if (key == KEY_ROOT)
        options->root = value;
    else if (key == KEY_EXECUTABLE)
        options->executable = value;
    return key == KEY_ROOT || key == KEY_EXECUTABLE;
}

void add_urls_as_sources(struct invocation *invocation)
{
    VECTOR_EACH(argument, &invocation->arguments)
        if (remote_is_url(*argument))
            invocation_add_source(invocation, *argument);
}
