/* Indexing for its own sake, and listing what is indexed. */
#include "index/scan.h"

#include "base/parallel.h"
#include "dbgfs/remote.h"
#include "net/remote.h"
#include "source/source.h"
#include "store/labels.h"

enum {
    GLANCE_SIZE = 4 << 20 /* Of the archives that are scanned for a listing, in each source. */
};

struct sweep {
    struct quest quest;
    struct dbgfs_files roots;
    enum depth depth;
};

static struct dbgfs_error *sweep_one(void *context, size_t index)
{
    struct sweep *sweep = context;
    const struct dbgfs_file *root = &sweep->roots.items[index];
    struct dbgfs_error *error = index_root(&sweep->quest, root, sweep->depth);
    if (error && error->code != DBGFS_STALE && !error->is_reported)
        source_complain(sweep->quest.resolver->sources.items[root->source], error->message);
    dbgfs_error_free(error);
    return NULL;
}

/* Goes through the unfinished roots, smallest first, for as long as they fit in `size`. */
static struct dbgfs_error *sweep_source(struct source *source, enum depth depth, uint64_t size)
{
    static const enum dbgfs_progress needs[] = {
        [DEPTH_SURVEY] = DBGFS_UNSEEN, [DEPTH_SCAN] = DBGFS_PARTIAL, [DEPTH_FULL] = DBGFS_LISTED};
    struct sweep sweep = {.depth = depth};
    TRY(quest_start(source->resolver, NULL, &sweep.quest));
    do {
        AUTO_FILES struct dbgfs_files unfinished = {0};
        TRY(catalog_unfinished(source->resolver->catalog, source->number, &unfinished));
        uint64_t total = 0;
        VECTOR_EACH(root, &unfinished)
            if (root->progress >= needs[depth] && (total += root->size) <= size)
                VECTOR_PUSH(&sweep.roots, TAKE(*root));
        sweep.quest.met_other = false;
        dbgfs_error_free(parallel_for(sweep.roots.count, sweep_one, &sweep));
        dbgfs_files_clear(&sweep.roots);
        TRY(quest_flush(&sweep.quest));
    } while (sweep.quest.met_other);
    return NULL;
}

struct dbgfs_error *dbgfs_index(struct dbgfs_resolver *resolver, enum dbgfs_effort effort)
{
    VECTOR_EACH(item, &resolver->sources) {
        struct source *source = *item;
        if (effort == DBGFS_GLANCE && source->kind->is_remote)
            continue;
        TRY(source_refresh(source));
        const unsigned versions = source->versions;
        if (effort == DBGFS_GLANCE && source->glanced == versions)
            continue;
        TRY(sweep_source(source, DEPTH_SURVEY, UINT64_MAX));
        TRY(effort == DBGFS_FULL ? sweep_source(source, DEPTH_FULL, UINT64_MAX)
                                 : sweep_source(source, DEPTH_SCAN, GLANCE_SIZE));
        source->glanced = versions;
        TRY(source_report(source));
    }
    return NULL;
}

struct listing {
    enum dbgfs_index index;
    dbgfs_lister *lister;
    void *context;
};

static const char *const prefixes[] = {
    [DBGFS_BY_ID] = LABEL_ID,
    [DBGFS_BY_UNIT] = LABEL_UNIT,
    [DBGFS_BY_PATH] = LABEL_PATH,
    [DBGFS_BY_NAME] = LABEL_NAME,
};

static bool list_one(void *context, const char *label, struct dbgfs_file *file)
{
    const struct listing *listing = context;
    const char *name = label + strlen(prefixes[listing->index]);
    const bool is_proven =
        listing->index != DBGFS_BY_ID || text_equal(name, dbgfs_id_format(&file->id).hex);
    if (file->roles & DBGFS_CONTAINER ? file->progress != DBGFS_INDEXED : file->roles && is_proven)
        listing->lister(listing->context, name, file);
    return true;
}

struct dbgfs_error *dbgfs_list(struct dbgfs_resolver *resolver, enum dbgfs_index index,
                               const char *prefix, dbgfs_lister *lister, void *context)
{
    AUTO_FREE char *label = text_format("%s%s", prefixes[index], prefix);
    return catalog_each(resolver->catalog, label, list_one,
                        &(struct listing){index, lister, context});
}

struct dbgfs_error *dbgfs_identify(struct dbgfs_resolver *resolver, const char *path,
                                   struct dbgfs_file *file)
{
    if (remote_is_url(path))
        return dbgfs_identify_url(resolver, path, file);
    struct stat status;
    if (stat(path, &status) != 0)
        return dbgfs_error_errno("%s", path);
    AUTO_TEXTS struct texts paths = {0};
    texts_add(&paths, path);
    dbgfs_add_nearby(resolver, &paths);
    TRY(source_refresh(resolver->nearby));
    TRY(sweep_source(resolver->nearby, DEPTH_SURVEY, UINT64_MAX));
    const struct digest version = dbgfs_file_version(&status);
    return dbgfs_error_wrap(catalog_get(resolver->catalog, &version, file), "%s", path);
}
