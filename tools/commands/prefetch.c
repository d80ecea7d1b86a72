#include "command.h"

#include "base/parallel.h"
#include "export/source_walk.h"
#include "export/subjects.h"
#include "pack/core_options.h"
#include "source/site.h"

#include <sys/param.h>

enum {
    KEY_NO_SOURCES = 0x100,
    WIDTH = 16,
};

static const struct argp_option options[] = {
    {"no-sources", KEY_NO_SOURCES, NULL, 0, "Leave out source files", 0},
    {0},
};

static bool take_option(struct invocation *invocation, int key, const char *value)
{
    (void)value;
    *(bool *)invocation->own |= key == KEY_NO_SOURCES;
    return key == KEY_NO_SOURCES;
}

struct prefetch {
    VECTOR(const struct dbgfs_file *) files;
    struct dbgfs_resolver *resolver;
    struct tally *tally;
    _Atomic uint64_t cached_size;
};

static struct dbgfs_error *discard(void *context, const void *bytes, size_t size)
{
    (void)context, (void)bytes, (void)size;
    return NULL;
}

/* Of a remote archive the cache keeps only what has been read. */
static void take_in(struct prefetch *prefetch, const struct dbgfs_blob *blob)
{
    tally_count(prefetch->tally, blob->extent.size);
    if (blob->extent.reader)
        tally_note(prefetch->tally, extent_pour(blob->extent, discard, NULL));
    if (dbgfs_blob_is_cached(blob))
        prefetch->cached_size += blob->extent.size;
}

static struct dbgfs_error *fetch(void *context, size_t index)
{
    struct prefetch *prefetch = context;
    AUTO_BLOB struct dbgfs_blob *blob = NULL;
    tally_note(prefetch->tally,
               dbgfs_open(prefetch->resolver, prefetch->files.items[index], DBGFS_ORIGINAL, &blob));
    if (blob)
        take_in(prefetch, blob);
    return NULL;
}

static struct dbgfs_error *take_source(void *prefetch, const struct dbgfs_sourcecode *code,
                                       const struct dbgfs_source_file *file,
                                       const struct dbgfs_source_text *text)
{
    (void)code, (void)file;
    take_in(prefetch, text->blob);
    return NULL;
}

static int by_key(const void *a, const void *b)
{
    const struct dbgfs_file *const *x = a;
    const struct dbgfs_file *const *y = b;
    return memcmp(&(*x)->key, &(*y)->key, sizeof(*x)->key);
}

static void list_files(const struct dbgfs_closure *closure, struct prefetch *prefetch)
{
    AUTO_VECTOR VECTOR(const struct dbgfs_file *) all = {0};
    VECTOR_EACH(module, &closure->modules)
        VECTOR_EACH(part, &module->parts)
            if (part->is_found)
                VECTOR_PUSH(&all, &part->file);
    VECTOR_SORT(&all, by_key);
    VECTOR_EACH(file, &all)
        if (file == all.items || by_key(file - 1, file) != 0)
            VECTOR_PUSH(&prefetch->files, *file);
}

static struct dbgfs_error *run(struct invocation *invocation)
{
    add_urls_as_sources(invocation);
    AUTO_RESOLVER struct dbgfs_resolver *resolver = NULL;
    TRY(dbgfs_resolver_open(&invocation->options, &resolver));
    AUTO_TALLY struct tally tally = {0};
    AUTO_CLOSURE struct dbgfs_closure closure = {0};
    TRY(subjects_gather(resolver, &invocation->arguments, &closure, &tally));
    AUTO_VECTOR struct prefetch prefetch = {.resolver = resolver, .tally = &tally};
    list_files(&closure, &prefetch);
    TRY(parallel_for_wide(prefetch.files.count, WIDTH, fetch, &prefetch));

    AUTO_SOURCE_WALK struct source_walk walk = {.resolver = resolver,
                                                .reach = DBGFS_ANYWHERE,
                                                .visit = take_source,
                                                .context = &prefetch,
                                                .tally = &tally};
    if (!*(bool *)invocation->own)
        source_walk_add_closure(&walk, &closure);
    TRY(source_walk_run(&walk));
    /* An archive that is read by ranges is cached in chunks, which no blob accounts for. */
    const uint64_t needed = MAX(prefetch.cached_size, sites_received(resolver));
    if (needed > invocation->options.cache_limit)
        VECTOR_PUSH(&tally.problems, text_format("the cache cannot keep %s; raise --cache-size",
                                                 size_format(needed).text));
    subjects_report(invocation, &tally, "at hand");
    return NULL;
}

const struct command prefetch_command = {
    .name = "prefetch",
    .usage = "FILE...",
    .help = "Fill the cache for programs, cores or recordings\v"
            "It fetches what they and their libraries need, several files at a time, so that "
            "--offline works later. The exit status is 1 if a part of a program is missing, or a "
            "source could not be asked.\n\n"
            "Example: dbgfs prefetch -s https://debuginfod.example.org core",
    .takes = RESOLVES,
    .least_arguments = 1,
    .most_arguments = SIZE_MAX,
    .options = options,
    .own_size = sizeof(bool),
    .take_option = take_option,
    .run = run,
};
