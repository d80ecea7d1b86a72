#include "command.h"

#include "explain/report.h"
#include "net/remote.h"
#include "net/url.h"
#include "pack/core_options.h"

static const struct argp_option options[] = {
    {"libraries", 'l', NULL, 0, "Also explain the shared libraries that a program loads", 0},
    CORE_OPTIONS,
    {0},
};

struct settings {
    bool with_libraries;
    struct core_options core;
};

static bool take_option(struct invocation *invocation, int key, const char *value)
{
    struct settings *settings = invocation->own;
    settings->with_libraries |= key == 'l';
    return key == 'l' || core_options_take(invocation, &settings->core, key, value);
}

static struct dbgfs_error *add_subject(struct dbgfs_resolver *resolver, const char *subject,
                                       struct dbgfs_closure *closure)
{
    const struct dbgfs_id id = dbgfs_id_read(subject);
    if (id.size == 0 || access(subject, F_OK) == 0)
        return dbgfs_closure_add_path(resolver, subject, closure);
    dbgfs_closure_add_id(resolver, &id, NULL, closure);
    return NULL;
}

static void report_clear(struct report *report)
{
    dbgfs_closure_clear(&report->closure);
    VECTOR_EACH(tally, &report->tallies)
        source_tally_clear(tally);
    free(report->tallies.items);
    dbgfs_status_clear(&report->sources);
    texts_clear(&report->notes);
}

static struct dbgfs_error *run(struct invocation *invocation)
{
    invocation->options.report = NULL; /* The problems are part of the answer. */
    add_urls_as_sources(invocation);
    AUTO_RESOLVER struct dbgfs_resolver *resolver = NULL;
    TRY(dbgfs_resolver_open(&invocation->options, &resolver));
    const struct settings *settings = invocation->own;
    const char *subject = invocation->arguments.items[0];
    AUTO_FREE char *shown = remote_is_url(subject) ? url_redact(subject) : text_copy(subject);
    CLEANUP(report_clear)
    struct report report = {.subject = shown,
                            .closure = {.is_thorough = true,
                                        .skips_libraries = !settings->with_libraries,
                                        .executable = settings->core.executable,
                                        .root = settings->core.root},
                            .is_complete = true};
    TRY(add_subject(resolver, subject, &report.closure));
    report_tally_sources(resolver, &report);
    TRY(dbgfs_status(resolver, &report.sources));
    report_advise(&report);
    (invocation->json ? report_print_json : report_print_text)(&report);
    invocation->status = report.is_complete ? EXIT_SUCCESS : EXIT_FAILURE;
    return NULL;
}

const struct command explain_command = {
    .name = "explain",
    .usage = "FILE|BUILD_ID",
    .help = "Say what a program, core or recording needs, and what is missing\v"
            "For each part it says where that was found, or which files were passed over and why. "
            "The exit status is 1 if something is missing.\n\n"
            "Example: dbgfs explain -s ./packages ./app",
    .takes = RESOLVES | TAKES_JSON,
    .least_arguments = 1,
    .most_arguments = 1,
    .options = options,
    .own_size = sizeof(struct settings),
    .take_option = take_option,
    .run = run,
};
