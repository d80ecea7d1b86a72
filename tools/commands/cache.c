#include "command.h"

#include "base/printable.h"
#include "store/cache.h"
#include "store/catalog.h"

static struct dbgfs_error *collect(struct cache *cache, bool all, struct cache_usage *usage)
{
    struct catalog *catalog = NULL;
    struct dbgfs_error *error = catalog_open(cache_directory(cache), &catalog);
    if (!error)
        error = catalog_collect(catalog, all);
    catalog_close(catalog);
    TRY(error);
    return cache_trim(cache, all ? 0 : cache_limit(cache), usage);
}

static struct dbgfs_error *act(const struct invocation *invocation, struct cache *cache,
                               struct cache_usage *usage)
{
    const char *action = invocation->arguments.items[0];
    if (text_equal(action, "info"))
        return cache_trim(cache, UINT64_MAX, usage);
    if (text_equal(action, "verify"))
        return cache_verify(cache, usage);
    if (!text_equal(action, "gc") && !text_equal(action, "clear"))
        fail_usage(invocation, "'%s' is not one of info, gc, verify and clear", action);
    return collect(cache, text_equal(action, "clear"), usage);
}

static struct dbgfs_error *run(struct invocation *invocation)
{
    const struct dbgfs_options *options = &invocation->options;
    AUTO(cache_close) struct cache *cache = NULL;
    TRY(cache_open(options->cache_directory, options->cache_limit, &cache));
    struct cache_usage usage = {0};
    TRY(act(invocation, cache, &usage));
    if (usage.removed > 0 && text_equal(invocation->arguments.items[0], "verify")) {
        say("%s: removed %zu damaged files, which will be made again", cache_directory(cache),
            usage.removed);
        invocation->status = EXIT_FAILURE;
    }
    if (invocation->json)
        print_json(json_pack("{sosIsIsIsI}", "directory", json_of_text(cache_directory(cache)),
                             "size", (json_int_t)usage.size, "limit",
                             (json_int_t)options->cache_limit, "files", (json_int_t)usage.files,
                             "removed", (json_int_t)usage.removed));
    else
        print_line("%s: %zu files, %s of %s; %zu removed", cache_directory(cache), usage.files,
                   size_format(usage.size).text, size_format(options->cache_limit).text,
                   usage.removed);
    return NULL;
}

const struct command cache_command = {
    .name = "cache",
    .usage = "info|gc|verify|clear",
    .help = "Look after the cache\v"
            "info    shows where it is and how full\n"
            "gc      trims it to its size, and forgets sources that are gone\n"
            "verify  reads every file, removes damaged ones, and then exits 1\n"
            "clear   removes all that is not open\n\n"
            "The cache is $DBGFS_CACHE, else $XDG_CACHE_HOME/dbgfs, else ~/.cache/dbgfs.",
    .takes = TAKES_CACHE | TAKES_JSON,
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run,
};
