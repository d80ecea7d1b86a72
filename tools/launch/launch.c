#include "launch/launch.h"

#include "base/tree.h"
#include "launch/build_tree.h"
#include "launch/daemon.h"
#include "launch/debugger.h"
#include "launch/namespace.h"
#include "launch/place.h"
#include "launch/supervise.h"

struct launch {
    struct invocation *invocation;
    char *const *words;
    enum client client;
    struct texts files;   /* On the command line. */
    char *tree;           /* Where it is mounted. */
    struct texts options; /* For the debugger. */
    struct daemon daemon;
};

static void launch_clear(struct launch *launch)
{
    daemon_stop(&launch->daemon);
    texts_clear(&launch->files);
    texts_clear(&launch->options);
    free(launch->tree);
}

static void remove_place(void *launch)
{
    rmdir(((struct launch *)launch)->tree);
}

static struct dbgfs_error *serve_tree(struct launch *launch, void (*on_end)(void *launch))
{
    struct dbgfs_options *options = &launch->invocation->options;
    options->mountpoint = launch->tree;
    const struct service service = {.options = options, .on_end = on_end, .context = launch};
    return daemon_start(&service, DAEMON_TETHERED, &launch->daemon);
}

/* A private mount, and options that point at it. It needs no namespace, so attaching works. */
static struct dbgfs_error *reach_by_options(struct launch *launch)
{
    TRY(place_make(&launch->tree));
    TRY(serve_tree(launch, remove_place));
    debugger_point(launch->client, launch->tree, launch->invocation->options.trust,
                   &launch->options);
    return NULL;
}

/* A mount namespace with the tree in the place that every client knows. */
static struct dbgfs_error *reach_by_namespace(struct launch *launch)
{
    TRY(fuse_check());
    TRY(dbgfs_error_wrap(namespace_enter(), "%s needs the tree at " DBGFS_SYSTEM_DIRECTORY,
                         launch->words[0]));
    struct grafts grafts = {0};
    struct dbgfs_error *error = grafts_show(&grafts, DBGFS_SYSTEM_DIRECTORY, NULL);
    struct dbgfs_error *sealing = grafts_seal(&grafts);
    if (error)
        dbgfs_error_free(sealing);
    TRY(error ? error : sealing);
    if (!(launch->tree = realpath(DBGFS_SYSTEM_DIRECTORY, NULL)))
        return dbgfs_error_errno(DBGFS_SYSTEM_DIRECTORY);
    return serve_tree(launch, NULL);
}

static void prepare_child(void *context)
{
    const struct launch *launch = context;
    if (launch->client == CLIENT_OTHER || geteuid() == 0 || !debugger_attaches(launch->words + 1))
        build_tree_show(launch->client, &launch->files, launch->tree);
}

static struct dbgfs_error *run_words(struct invocation *invocation, char *const *words,
                                     int *wait_status)
{
    CLEANUP(launch_clear)
    struct launch launch = {.invocation = invocation,
                            .words = words,
                            .client = debugger_identify(words[0]),
                            .daemon.lifeline = -1};
    files_on_command_line(words, &launch.files);
    TRY(launch.client == CLIENT_OTHER ? reach_by_namespace(&launch) : reach_by_options(&launch));

    AUTO_VECTOR VECTOR(char *) all = {0};
    VECTOR_PUSH(&all, words[0]);
    VECTOR_EACH(option, &launch.options)
        VECTOR_PUSH(&all, *option);
    do
        VECTOR_PUSH(&all, *++words);
    while (*words);
    return supervise(
        &(struct child_plan){all.items, invocation->file_limit, prepare_child, &launch},
        wait_status);
}

struct dbgfs_error *launch(struct invocation *invocation, char *const *words)
{
    int wait_status = 0;
    TRY(run_words(invocation, words, &wait_status));
    invocation->status = status_to_pass_on(wait_status);
    return NULL;
}
