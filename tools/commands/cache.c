#include "command.h"

#include "base/path.h"
#include "base/printable.h"
#include "store/cache.h"
#include "store/catalog.h"

static struct dbgfs_error *verify(struct invocation *invocation, struct cache *cache,
                                  struct catalog *catalog)
{
    AUTO_TEXTS struct texts damaged = {0};
    bool is_sound = false;
    TRY(catalog_verify(catalog, &is_sound));
    if (!is_sound)
        VECTOR_PUSH(&damaged, path_join(cache_directory(cache), CATALOG_NAME));
    TRY(cache_verify(cache, &damaged));
    VECTOR_EACH(path, &damaged)
        say("%s: damaged, and removed; it will be made again", *path);
    invocation->status = damaged.count > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
    return NULL;
}

static struct dbgfs_error *run(struct invocation *invocation)
{
    const struct dbgfs_options *options = &invocation->options;
    const char *action = invocation->arguments.items[0];
    const bool is_clear = text_equal(action, "clear");
    const bool collects = is_clear || text_equal(action, "gc");
    if (!collects && !text_equal(action, "info") && !text_equal(action, "verify"))
        fail_usage(invocation, "'%s' is not one of info, gc, verify and clear", action);
    AUTO(cache_close) struct cache *cache = NULL;
    TRY(cache_open(options->cache_directory, options->cache_limit, &cache));
    AUTO(catalog_close) struct catalog *catalog = NULL;
    TRY(catalog_open(cache_directory(cache), &catalog));
    if (text_equal(action, "verify"))
        TRY(verify(invocation, cache, catalog));
    if (collects) {
        TRY(catalog_verify(catalog, &(bool){false}));
        TRY(catalog_collect(catalog, is_clear));
    }
    struct cache_usage usage = {0};
    TRY(cache_trim(cache, is_clear ? 0 : collects ? options->cache_limit : UINT64_MAX, &usage));
    if (invocation->json)
        print_json(json_pack("{sosIsIsI}", "directory", json_of_text(cache_directory(cache)),
                             "size", (json_int_t)usage.size, "limit",
                             (json_int_t)options->cache_limit, "files", (json_int_t)usage.files));
    else
        print_line("%s: %zu files, %s of %s", cache_directory(cache), usage.files,
                   size_format(usage.size).text, size_format(options->cache_limit).text);
    return NULL;
}

const struct command cache_command = {
    .name = "cache",
    .usage = "info|gc|verify|clear",
    .help = "Look after the cache\v"
            "info    shows where it is and how full\n"
            "gc      trims it to its size, and forgets sources that are gone\n"
            "verify  reads every file, removes damaged ones, and exits 1 if there were any\n"
            "clear   removes all that is not open\n\n"
            "The cache is $DBGFS_CACHE, else $XDG_CACHE_HOME/dbgfs, else ~/.cache/dbgfs.",
    .takes = TAKES_CACHE | TAKES_JSON,
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run,
};
