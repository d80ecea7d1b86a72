#include "command.h"

#include "explain/report.h"

static const struct argp_option options[] = {
    {"libraries", 'l', NULL, 0, "Also explain the shared libraries that a program loads", 0},
    {0},
};

static bool take_option(struct invocation *invocation, int key, const char *value)
{
    (void)value;
    *(bool *)invocation->own |= key == 'l';
    return key == 'l';
}

static struct dbgfs_error *add_subject(struct dbgfs_resolver *resolver, bool with_libraries,
                                       struct report *report)
{
    const struct dbgfs_id id = dbgfs_id_read(report->subject);
    if (id.size > 0 && access(report->subject, F_OK) != 0) {
        dbgfs_closure_add_id(resolver, &id, NULL, &report->closure);
        return NULL;
    }
    report->closure.skips_libraries = !with_libraries;
    return dbgfs_closure_add_path(resolver, report->subject, &report->closure);
}

static void report_clear(struct report *report)
{
    dbgfs_closure_clear(&report->closure);
    dbgfs_status_clear(&report->sources);
    texts_clear(&report->notes);
}

static struct dbgfs_error *run(struct invocation *invocation)
{
    invocation->options.report = NULL; /* The problems are part of the answer. */
    AUTO_RESOLVER struct dbgfs_resolver *resolver = NULL;
    TRY(dbgfs_resolver_open(&invocation->options, &resolver));
    CLEANUP(report_clear)
    struct report report = {.subject = invocation->arguments.items[0],
                            .closure.is_thorough = true,
                            .is_complete = true};
    TRY(add_subject(resolver, *(bool *)invocation->own, &report));
    TRY(dbgfs_status(resolver, &report.sources));
    report_advise(&report);
    (invocation->json ? report_print_json : report_print_text)(&report);
    invocation->status = report.is_complete ? EXIT_SUCCESS : EXIT_FAILURE;
    return NULL;
}

const struct command explain_command = {
    .name = "explain",
    .usage = "FILE|BUILD_ID",
    .help = "Say what a program needs, and why any of it is missing\v"
            "For each part it says where that was found, or which files were passed over and why. "
            "The exit status is 1 if something is missing.\n\n"
            "Example: dbgfs explain -s ./packages ./app",
    .takes = RESOLVES | TAKES_JSON,
    .least_arguments = 1,
    .most_arguments = 1,
    .options = options,
    .own_size = sizeof(bool),
    .take_option = take_option,
    .run = run,
};
