#include "command.h"

#include "base/path.h"
#include "pack/packing.h"

#include <limits.h>

enum {
    KEY_NO_SOURCES = 0x100,
    KEY_STRICT,
};

static const struct argp_option options[] = {
    {"output", 'o', "RECORDING", 0, "The file to write, or - for standard output", 0},
    {"pid", 'p', "PID", 0, "Take a snapshot of this process, which then runs on", 0},
    {"no-sources", KEY_NO_SOURCES, NULL, 0, "Leave out source files", 0},
    {"strict", KEY_STRICT, NULL, 0, "Fail, and write nothing, if anything is missing", 0},
    CORE_OPTIONS,
    {0},
};

struct settings {
    const char *output;
    pid_t pid;
    bool skips_sources;
    bool is_strict;
    struct core_options core;
};

static pid_t parse_pid(const struct invocation *invocation, const char *text)
{
    char *end = NULL;
    const long pid = strtol(text, &end, 10);
    if (*end || pid <= 0 || pid > INT_MAX)
        fail_usage(invocation, "'%s' is not a process ID", text);
    return (pid_t)pid;
}

static bool take_option(struct invocation *invocation, int key, const char *value)
{
    struct settings *settings = invocation->own;
    if (key == 'p' && settings->pid)
        fail_usage(invocation, "--pid can be given only once");
    if (key == 'o')
        settings->output = value;
    else if (key == 'p')
        settings->pid = parse_pid(invocation, value);
    else if (key == KEY_NO_SOURCES)
        settings->skips_sources = true;
    else if (key == KEY_STRICT)
        settings->is_strict = true;
    else
        return core_options_take(invocation, &settings->core, key, value);
    return true;
}

static struct dbgfs_error *start_output(const struct invocation *invocation, const char *path,
                                        struct output_file *output)
{
    struct stat existing;
    struct stat status;
    VECTOR_EACH(input, &invocation->arguments)
        if (stat(path, &existing) == 0 && stat(*input, &status) == 0 &&
            status.st_dev == existing.st_dev && status.st_ino == existing.st_ino)
            return dbgfs_error_new(DBGFS_SYSTEM, "%s: the output would replace an input", path);
    return output_file_start(path, 0600, output);
}

static struct dbgfs_error *gather(const struct invocation *invocation, struct packing *packing)
{
    const struct settings *settings = invocation->own;
    if (settings->pid)
        TRY(packing_add_process(packing, settings->pid));
    VECTOR_EACH(input, &invocation->arguments)
        TRY(packing_add_input(packing, *input));
    summary_print_gaps(&packing->manifest);
    return settings->is_strict && packing->manifest.missing.count > 0
               ? dbgfs_error_new(DBGFS_ABSENT, "something is missing, so --strict writes nothing")
               : NULL;
}

static struct dbgfs_error *run(struct invocation *invocation)
{
    const struct settings *settings = invocation->own;
    if (!settings->output)
        fail_usage(invocation, "name the output with -o");
    if (!settings->pid && invocation->arguments.count == 0)
        fail_usage(invocation, "name a core, a program, an rr trace or --pid; - is standard input");
    if (invocation->arguments.count == 0 && (settings->core.executable || settings->core.root))
        fail_usage(invocation, "--exe and --root are for a core; --pid finds the process's own");
    const bool is_piped = text_equal(settings->output, "-");
    if (is_piped && isatty(STDOUT_FILENO))
        fail_usage(invocation, "a recording is not written to a terminal");
    AUTO_OUTPUT_FILE struct output_file output = {0};
    if (!is_piped)
        TRY(start_output(invocation, settings->output, &output));

    add_urls_as_sources(invocation);
    AUTO_RESOLVER struct dbgfs_resolver *resolver = NULL;
    TRY(dbgfs_resolver_open(&invocation->options, &resolver));
    CLEANUP(packing_clear)
    struct packing packing = {
        .resolver = resolver,
        .options = settings->core,
        .skips_sources = settings->skips_sources,
        .spool_path = is_piped ? path_join(invocation->options.cache_directory, "spool")
                               : text_copy(settings->output),
        .indexes = json_object(),
        .source_spool.fd = -1,
    };
    TRY(gather(invocation, &packing));
    TRY(packing_write(&packing, is_piped ? STDOUT_FILENO : output.fd));
    if (!is_piped)
        TRY(output_file_commit(&output));
    summary_print_members(&packing.manifest, is_piped ? say : print_line);
    return NULL;
}

const struct command pack_command = {
    .name = "pack",
    .usage = "-o RECORDING INPUT...\n-o RECORDING --pid PID",
    .help = "Write a recording that debugs anywhere\v"
            "An INPUT is a core, a program, an rr trace's directory, or - for a core on standard "
            "input. The recording holds it with its libraries, debug files and source files. Only "
            "its owner can read it, since a core holds secrets.\n\n"
            "Example: dbgfs pack -o crash.tar.zst core",
    .takes = RESOLVES,
    .most_arguments = SIZE_MAX,
    .options = options,
    .own_size = sizeof(struct settings),
    .take_option = take_option,
    .run = run,
};
