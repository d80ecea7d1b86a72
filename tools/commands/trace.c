#include "symbolize/subject.h"

#include "symbolize/input.h"
#include "symbolize/trace.h"

enum {
    KEY_COUNTS = KEY_ARCHITECTURE + 1,
    KEY_FOLDED,
    KEY_FULL_PATHS,
    KEY_NO_DEMANGLE,
};

struct choices {
    enum trace_format format;
    bool has_full_paths;
    bool is_mangled;
    const char *architecture;
};

static const struct argp_option options[] = {
    {"counts", KEY_COUNTS, NULL, 0, "Print how often each function was called", 0},
    {"folded", KEY_FOLDED, NULL, 0, "Print folded stacks, for flame graphs", 0},
    {"full-paths", KEY_FULL_PATHS, NULL, 0, "Print file names with their directories", 0},
    {"no-demangle", KEY_NO_DEMANGLE, NULL, 0, "Leave C++ and Rust names as they are", 0},
    ARCHITECTURE_OPTION,
    {0},
};

static bool take_option(struct invocation *invocation, int key, const char *value)
{
    struct choices *choices = invocation->own;
    if (key == KEY_COUNTS || key == KEY_FOLDED) {
        const enum trace_format format = key == KEY_COUNTS ? TRACE_COUNTS : TRACE_FOLDED;
        if (choices->format != TRACE_TREE && choices->format != format)
            fail_usage(invocation, "choose one of --counts and --folded");
        choices->format = format;
    } else if (key == KEY_FULL_PATHS) {
        choices->has_full_paths = true;
    } else if (key == KEY_NO_DEMANGLE) {
        choices->is_mangled = true;
    } else if (key == KEY_ARCHITECTURE) {
        choices->architecture = value;
    } else {
        return false;
    }
    return true;
}

static struct dbgfs_error *run(struct invocation *invocation)
{
    const struct choices *choices = invocation->own;
    AUTO(input_close) struct input *input = NULL;
    TRY(input_open(invocation->arguments.items[1], &input));
    AUTO_RESOLVER struct dbgfs_resolver *resolver = NULL;
    TRY(dbgfs_resolver_open(&invocation->options, &resolver));
    AUTO_SUBJECT struct subject subject = {0};
    const struct name_style style = {!choices->is_mangled, !choices->has_full_paths};
    TRY(subject_open(resolver, invocation->arguments.items[0], choices->architecture, style,
                     &subject));
    const struct trace_options trace = {choices->format, warnings_about(input_name(input))};
    return dbgfs_error_wrap(trace_convert(subject.symbolizer, &trace, input_source(input), stdout),
                            "%s", input_name(input));
}

const struct command trace_command = {
    .name = "trace",
    .usage = "PROGRAM|BUILD_ID TRACE",
    .help = "Turn a -finstrument-functions log into a call tree\v"
            "TRACE is a file, a pipe, or - for standard input, and may be compressed. Its first "
            "line is \"ADDRESS_OF_MAIN 0x...\", and the others \"e|x THREAD FUNCTION CALLER\" in "
            "hex. Malformed lines are left out, and the exit status is then 1.",
    .takes = RESOLVES,
    .least_arguments = 2,
    .most_arguments = 2,
    .options = options,
    .own_size = sizeof(struct choices),
    .take_option = take_option,
    .run = run,
};
