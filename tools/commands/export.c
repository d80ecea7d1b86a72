#include "command.h"

#include "dbgfs/remote.h"
#include "export/plain_tree.h"
#include "export/store.h"
#include "export/subjects.h"
#include "net/remote.h"

#include <signal.h>

enum {
    KEY_FOR = 0x100,
    KEY_TREE,
    KEY_NO_SOURCES,
};

static const struct argp_option options[] = {
    {"for", KEY_FOR, "FILE", 0, "Write what this program, core or recording needs", 0},
    {"tree", KEY_TREE, NULL, 0, "Write a debug directory, for use without FUSE", 0},
    {"no-sources", KEY_NO_SOURCES, NULL, 0, "Leave out source files", 0},
    {0},
};

struct own {
    struct texts files;
    bool is_tree;
    bool skips_sources;
};

static bool take_option(struct invocation *invocation, int key, const char *value)
{
    struct own *own = invocation->own;
    if (key == KEY_FOR)
        texts_add(&own->files, value);
    own->is_tree |= key == KEY_TREE;
    own->skips_sources |= key == KEY_NO_SOURCES;
    return key == KEY_FOR || key == KEY_TREE || key == KEY_NO_SOURCES;
}

static atomic_bool is_interrupted;

static void interrupt(int number)
{
    (void)number;
    is_interrupted = true;
}

/* The parts of an unfinished upload cost money until they are discarded. A second signal kills. */
static void catch_interruptions(void)
{
    const struct sigaction action = {.sa_handler = interrupt,
                                     .sa_flags = (int)SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

static void add_builds(const struct dbgfs_closure *closure, struct build_ids *ids,
                       struct tally *tally)
{
    VECTOR_EACH(module, &closure->modules) {
        if (module->id.size == 0)
            VECTOR_PUSH(module->kind == MODULE_PROGRAM ? &tally->problems : &tally->gaps,
                        store_lack_of_id(module->path));
        VECTOR_EACH(part, &module->parts)
            if (part->is_found && part->kind != DBGFS_PART_UNIT)
                VECTOR_PUSH(ids, part->file.id);
    }
}

static struct dbgfs_error *write_store(struct dbgfs_resolver *resolver, const struct own *own,
                                       const struct dbgfs_closure *closure, const char *place,
                                       struct tally *tally)
{
    CLEANUP(store_close) struct store store = {.resolver = resolver, .tally = tally};
    TRY(destination_open(dbgfs_net(resolver), place, &is_interrupted, &store.destination));
    AUTO_VECTOR struct store_plan plan = {.skips_sources = own->skips_sources,
                                          .is_thorough = own->files.count == 0};
    add_builds(closure, &plan.ids, tally);
    if (own->files.count == 0)
        TRY(store_list_builds(resolver, &plan.ids, tally));
    if (store.destination.bucket)
        catch_interruptions();
    return store_write(&store, &plan);
}

static void choose_sources(struct invocation *invocation, const struct own *own)
{
    struct texts *sources = &invocation->options.sources;
    /* Only a source has a sysroot, and a URL opens only as a source. */
    VECTOR_EACH(file, &own->files)
        if ((own->is_tree || remote_is_url(*file)) && !texts_contain(sources, *file))
            texts_add(sources, *file);
    if (own->files.count > 0)
        return;
    if (own->is_tree || invocation->named_sources == 0)
        fail_usage(invocation, "say what to export, with --for%s", own->is_tree ? "" : " or -s");
    /* What the environment names is not to be published by accident. */
    invocation->options.named_only = true;
    while (sources->count > invocation->named_sources)
        free(sources->items[--sources->count]);
}

static struct dbgfs_error *run(struct invocation *invocation)
{
    const struct own *own = invocation->own;
    AUTO_TEXTS struct texts files = own->files;
    const char *place = invocation->arguments.items[0];
    if (!*place || (own->is_tree && strstr(place, "://")))
        fail_usage(invocation, "name a directory to write to");
    if (invocation->options.offline && remote_is_url(place))
        fail_usage(invocation, "--offline makes no request, so it cannot write to a bucket");
    choose_sources(invocation, own);
    AUTO_RESOLVER struct dbgfs_resolver *resolver = NULL;
    TRY(dbgfs_resolver_open(&invocation->options, &resolver));
    AUTO_TALLY struct tally tally = {.progress = invocation->options.progress};
    AUTO_CLOSURE struct dbgfs_closure closure = {0};
    TRY(subjects_gather(resolver, &files, &closure, &tally));
    const struct plain_tree_plan plan = {files, false, place, own->skips_sources, DBGFS_ANYWHERE};
    TRY(own->is_tree ? plain_tree_fill(resolver, &invocation->options, &plan, &closure, &tally)
                     : write_store(resolver, own, &closure, place, &tally));
    subjects_report(invocation, &tally, "written");
    return NULL;
}

const struct command export_command = {
    .name = "export",
    .usage = "[-s SOURCE]... [--for FILE]... DIRECTORY|s3://BUCKET/PREFIX\n"
             "--tree --for FILE... DIRECTORY",
    .help = "Write a lasting store, or a debug directory of plain files\v"
            "A store has debuginfod's layout, so any static web server can serve it. Without --for "
            "it gets all that the sources of -s hold. Nothing is deleted, and no file gives way to "
            "a worse one. The exit status is 1 after a clash, or if a part of a program is "
            "missing.\n\n"
            "Example: dbgfs export -s build s3://symbols/releases",
    .takes = RESOLVES,
    .least_arguments = 1,
    .most_arguments = 1,
    .options = options,
    .own_size = sizeof(struct own),
    .take_option = take_option,
    .run = run,
};
