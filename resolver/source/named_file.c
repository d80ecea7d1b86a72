/* A URL that the user gave as a file to work on, such as a recording. */
#include "dbgfs/remote.h"

#include "index/scan.h"
#include "source/site.h"

static struct dbgfs_error *find_root(struct site *site, struct root *root)
{
    TRY(source_refresh(site->source));
    if (site_find_root(site, site->source->name, root))
        return NULL;
    TRY(site_failure(site));
    const char *cause = site->source->resolver->options->offline ? "not in the cache"
                        : site->kind == REMOTE_FILE              ? "not found"
                                                                 : "no file is there";
    return dbgfs_error_new(DBGFS_ABSENT, "%s: %s", site->source->name, cause);
}

static struct dbgfs_error *survey_site(struct site *site, struct dbgfs_file *file)
{
    struct dbgfs_resolver *resolver = site->source->resolver;
    struct root root;
    TRY(find_root(site, &root));
    AUTO_QUEST struct quest quest = {0};
    TRY(quest_start(resolver, NULL, &quest));
    do {
        quest.met_other = false;
        AUTO_FILES struct dbgfs_files unfinished = {0};
        TRY(catalog_unfinished(resolver->catalog, site->source->number, &unfinished));
        VECTOR_EACH(each, &unfinished)
            if (each->progress == DBGFS_UNSEEN)
                TRY(index_root(&quest, each, DEPTH_SURVEY));
        TRY(quest_flush(&quest));
    } while (quest.met_other);
    return dbgfs_error_wrap(catalog_get(resolver->catalog, &root.key, file), "%s",
                            site->source->name);
}

struct dbgfs_error *dbgfs_identify_url(struct dbgfs_resolver *resolver, const char *url,
                                       struct dbgfs_file *file)
{
    AUTO(remote_close) struct remote *remote = NULL;
    TRY(remote_open(resolver->net, url, &remote));
    struct site *site = site_for(resolver, remote);
    if (!site)
        return dbgfs_error_new(DBGFS_ABSENT, "%s: not among the sources", remote_name(remote));
    return survey_site(site, file);
}
