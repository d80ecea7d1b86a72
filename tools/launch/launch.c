#include "launch/launch.h"

#include "base/path.h"
#include "base/tree.h"
#include "launch/build_tree.h"
#include "launch/debugger.h"
#include "launch/reach.h"
#include "launch/session.h"
#include "launch/supervise.h"
#include "net/remote.h"
#include "sysroot/layout.h"

struct launch {
    struct invocation *invocation;
    const struct launch_plan *plan;
    enum client client;
    struct texts files; /* The programs and cores on the command line. */
    struct subjects subjects;
    struct reach reach;
    struct texts words; /* The command, and the options that go before its arguments. */
    struct texts arguments;
};

static void launch_clear(struct launch *launch)
{
    reach_close(&launch->reach);
    texts_clear(&launch->files);
    subjects_clear(&launch->subjects);
    texts_clear(&launch->words);
    texts_clear(&launch->arguments);
}

/* A debugger's subjects become the first sources, so that they have a sysroot. */
static void read_command_line(struct launch *launch)
{
    const struct launch_plan *plan = launch->plan;
    struct subjects *subjects = &launch->subjects;
    for (char *const *word = plan->arguments; *word; word++)
        texts_add(&launch->arguments, *word);
    if (plan->core)
        subjects_set_core(subjects, plan->core);
    if (launch->client != CLIENT_OTHER)
        subjects_find(launch->client, &launch->arguments, subjects);
    if (subjects->program)
        invocation_add_source(launch->invocation, subjects->program);
    if (subjects->core) {
        invocation_add_source(launch->invocation, subjects->core);
        texts_add(&launch->files, subjects->core);
    }
    if (launch->client == CLIENT_OTHER && strchr(plan->command, '/'))
        binaries_add(plan->command, &launch->files);
    VECTOR_EACH(word, &launch->arguments)
        binaries_add(*word, &launch->files);
}

/* Plain files have a sysroot only under its own name, which may need quoting. */
static char *name_sysroot(const struct launch *launch)
{
    const size_t number = launch->plan->number;
    AUTO_FREE char *suffix = number > 1 ? text_format("%c%zu", SYSROOT_NUMBER_SIGN, number) : NULL;
    char *path = text_format("%s/sysroot/" SYSROOT_FIRST "%s", launch->reach.tree, suffix ?: "");
    if (!launch->reach.is_mounted)
        (void)!symlink(path_base(launch->files.items[0]), path);
    return path;
}

/* rr starts the debugger itself, and passes on the words after "--". */
static struct dbgfs_error *hand_to_rr(struct launch *launch, const struct session *session)
{
    if (!session->trust)
        return dbgfs_error_new(DBGFS_LIMIT, "this is an rr trace, and replaying one runs the "
                                            "recorded code; add --trust to allow that");
    AUTO_TEXTS struct texts debugger = TAKE(launch->words);
    AUTO_FREE char *mark = path_join(launch->subjects.core, "mmaps");
    texts_split(&launch->words, "rr replay -d", " ");
    texts_add(&launch->words, debugger.items[0]);
    VECTOR_PUSH(&launch->words, access(mark, F_OK) == 0
                                    ? path_absolute(launch->subjects.core)
                                    : path_join(session->sysroot, SYSROOT_TRACE));
    texts_add(&launch->words, "--");
    for (size_t i = 1; i < debugger.count; i++)
        texts_add(&launch->words, debugger.items[i]);
    return NULL;
}

static struct dbgfs_error *set_up_debugger(struct launch *launch)
{
    const struct subjects *subjects = &launch->subjects;
    const bool trust = launch->invocation->options.trust;
    debugger_point(launch->client, launch->reach.tree, trust, &launch->words);
    const bool is_mounted = launch->reach.is_mounted;
    if (!is_mounted && !subjects->core && !subjects->program)
        return NULL;
    if (!is_mounted && launch->plan->number > 1)
        return dbgfs_error_new(DBGFS_LIMIT, "--number needs FUSE, which cannot be used here; "
                                            "unpack the file, and replay that core with -s");
    AUTO_FREE char *sysroot = name_sysroot(launch);
    const struct session session = {launch->client, subjects,   launch->reach.tree,
                                    sysroot,        is_mounted, trust};
    session_show_sources(&session, &launch->words);
    if (!subjects->core)
        return NULL;
    TRY(session_check(&session));
    if (session_has(&session, SYSROOT_TRACE))
        return hand_to_rr(launch, &session);
    if (!subjects->is_plain && !session_has(&session, SYSROOT_CORE) &&
        !session_has(&session, SYSROOT_PROGRAM))
        return dbgfs_error_new(DBGFS_ABSENT, "%s: holds no core, and is no recording",
                               remote_is_url(subjects->core) ? "the URL" : subjects->core);
    session_open_core(&session, &launch->words, &launch->arguments);
    return NULL;
}

static void prepare_child(void *context)
{
    const struct launch *launch = context;
    /* The tree answers for these servers, with a check of each file and one wait for all. */
    unsetenv("DEBUGINFOD_URLS");
    if (launch->client == CLIENT_OTHER || geteuid() == 0 ||
        !debugger_attaches(launch->plan->arguments))
        build_tree_show(launch->client, &launch->files, launch->reach.tree);
}

static struct dbgfs_error *run_plan(struct invocation *invocation, const struct launch_plan *plan,
                                    int *wait_status)
{
    CLEANUP(launch_clear)
    struct launch launch = {.invocation = invocation,
                            .plan = plan,
                            .client = debugger_identify(plan->command),
                            .reach.daemon.lifeline = -1};
    read_command_line(&launch);
    const struct reach_needs needs = {plan->command, launch.client != CLIENT_OTHER,
                                      debugger_attaches(plan->arguments), &launch.files};
    TRY(reach_open(&launch.reach, &invocation->options, &needs));
    texts_add(&launch.words, plan->command);
    if (launch.client != CLIENT_OTHER)
        TRY(set_up_debugger(&launch));
    VECTOR_EACH(argument, &launch.arguments)
        texts_add(&launch.words, *argument);
    VECTOR_PUSH(&launch.words, NULL);
    return supervise(
        &(struct child_plan){launch.words.items, invocation->file_limit, prepare_child, &launch},
        wait_status);
}

struct dbgfs_error *launch(struct invocation *invocation, const struct launch_plan *plan)
{
    int wait_status = 0;
    TRY(run_plan(invocation, plan, &wait_status));
    invocation->status = status_to_pass_on(wait_status);
    return NULL;
}
