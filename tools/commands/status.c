#include "command.h"

#include "mounted.h"

static const char *field(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

static void print_texts(const json_t *texts, const char *indent)
{
    for (size_t i = 0; i < json_array_size(texts); i++)
        print_line("%s%s", indent, json_string_value(json_array_get(texts, i)));
}

static void print_status(const json_t *status)
{
    print_line("%s, served by process %lld", field(status, "mountpoint"),
               json_integer_value(json_object_get(status, "pid")));
    print_line("Sources:");
    const json_t *sources = json_object_get(status, "sources");
    for (size_t i = 0; i < json_array_size(sources); i++) {
        const json_t *source = json_array_get(sources, i);
        print_line("  %-8s %s", field(source, "state"), field(source, "name"));
        print_texts(json_object_get(source, "problems"), "    ");
        print_texts(json_object_get(source, "notes"), "    ");
    }
    const json_t *work = json_object_get(status, "work");
    print_line("Work in progress:%s", json_array_size(work) ? "" : " none");
    print_texts(work, "  ");
    const json_t *misses = json_object_get(status, "misses");
    print_line("Recent misses:%s", json_array_size(misses) ? "" : " none");
    for (size_t i = 0; i < json_array_size(misses); i++)
        print_line("  %s: %s", field(json_array_get(misses, i), "path"),
                   field(json_array_get(misses, i), "reason"));
}

static struct dbgfs_error *run(struct invocation *invocation)
{
    json_auto_t *status = NULL;
    TRY(mounted_status(invocation->arguments.items[0], &status));
    if (invocation->json)
        print_json(TAKE(status));
    else
        print_status(status);
    return NULL;
}

const struct command status_command = {
    .name = "status",
    .usage = "MOUNTPOINT",
    .help = "Show a mount's sources, work in progress and recent misses",
    .takes = TAKES_JSON,
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run,
};
