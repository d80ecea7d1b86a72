/* A resolver's life, and its status. */
#include "state.h"

#include "base/path.h"
#include "dbgfs/remote.h"
#include "source/lineup.h"
#include "source/source.h"

#include <fcntl.h>
#include <search.h>

static struct dbgfs_error *cover(struct dbgfs_resolver *resolver)
{
    const char *mountpoint = resolver->options->mountpoint;
    /* A descriptor stands for a mount that is made already. */
    if (!mountpoint || text_after(mountpoint, "/dev/fd/"))
        return NULL;
    AUTO_FREE char *cache = realpath(cache_directory(resolver->cache), NULL);
    if (cache && path_below(cache, mountpoint))
        return dbgfs_error_new(DBGFS_SYSTEM, "%s: a mount here would hide the cache", mountpoint);
    resolver->covered = open(mountpoint, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return resolver->covered < 0 ? dbgfs_error_errno("%s", mountpoint) : NULL;
}

struct dbgfs_error *dbgfs_resolver_open(const struct dbgfs_options *options,
                                        struct dbgfs_resolver **resolver)
{
    AUTO_RESOLVER struct dbgfs_resolver *new = NEW(struct dbgfs_resolver);
    new->options = options;
    new->covered = -1;
    new->net = net_create();
    TRY(dbgfs_error_wrap(cache_open(options->cache_directory, options->cache_limit, &new->cache),
                         "the cache is unusable (DBGFS_CACHE moves it)"));
    TRY(cover(new));
    TRY(lineup_add_sources(new));
    TRY(catalog_open(cache_directory(new->cache), &new->catalog));
    *resolver = TAKE(new);
    return NULL;
}

void dbgfs_resolver_close(struct dbgfs_resolver *resolver)
{
    dbgfs_resolver_rest(resolver);
    while (resolver->sources.count > 0)
        source_remove_last(resolver);
    free(resolver->sources.items);
    net_destroy(resolver->net);
    unit_owners_clear(&resolver->unit_owners);
    if (resolver->catalog)
        catalog_close(resolver->catalog);
    cache_close(resolver->cache);
    file_close(&resolver->covered);
    tdestroy(resolver->reported, free);
    free(resolver);
}

bool dbgfs_resolver_rest(struct dbgfs_resolver *resolver)
{
    recent_release(&resolver->recent);
    if (resolver->catalog)
        catalog_rest(resolver->catalog);
    cache_enforce_limit(resolver->cache);
    AUTO_TEXTS struct texts work = {0};
    claims_describe(&resolver->claims, &work);
    return work.count == 0;
}

bool dbgfs_has_remote(const struct dbgfs_resolver *resolver)
{
    return resolver->sources.items[resolver->sources.count - 1]->kind->is_remote;
}

struct net *dbgfs_net(struct dbgfs_resolver *resolver)
{
    return resolver->net;
}

void dbgfs_expect_units(struct dbgfs_resolver *resolver, const struct dbgfs_program *program)
{
    if (dbgfs_has_remote(resolver))
        unit_owners_add(&resolver->unit_owners, program);
}

static int compare_messages(const void *a, const void *b)
{
    return strcmp(a, b);
}

void resolver_report(struct dbgfs_resolver *resolver, const char *message)
{
    LOCK(&resolver->lock);
    if (!resolver->options->report || tfind(message, &resolver->reported, compare_messages))
        return;
    tsearch(text_copy(message), &resolver->reported, compare_messages);
    resolver->options->report(message);
}

struct dbgfs_error *resolver_blame(struct dbgfs_resolver *resolver, const struct dbgfs_file *file,
                                   const char *problem, bool reject)
{
    AUTO_FREE char *message = text_format("%s: %s", file->origin, problem);
    resolver_report(resolver, message);
    AUTO_CHANGES struct changes changes = {0};
    changes_add_problem(&changes, file, problem);
    if (reject)
        changes_add(&changes, CHANGE_REJECT, file);
    return catalog_apply(resolver->catalog, &changes);
}

struct dbgfs_error *dbgfs_status(struct dbgfs_resolver *resolver, struct dbgfs_status *status)
{
    claims_describe(&resolver->claims, &status->work);
    transfers_describe(&resolver->transfers, &status->work);
    status->unpacked_bytes = resolver->unpacked_bytes;
    VECTOR_EACH(source, &resolver->sources) {
        if (*source == resolver->nearby)
            continue;
        if (!(*source)->kind->is_remote)
            TRY(source_refresh(*source));
        VECTOR_PUSH(&status->sources, (struct dbgfs_source_status){0});
        TRY(source_status(*source, &status->sources.items[status->sources.count - 1]));
    }
    return NULL;
}

void dbgfs_status_clear(struct dbgfs_status *status)
{
    VECTOR_EACH(source, &status->sources) {
        texts_clear(&source->problems);
        texts_clear(&source->notes);
    }
    free(status->sources.items);
    texts_clear(&status->work);
    *status = (struct dbgfs_status){0};
}
