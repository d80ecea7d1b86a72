#include "source/source.h"

#include "base/clock.h"
#include "source/site.h"

#include <sys/param.h>

enum {
    MAX_FRESH_MS = 5000
};

/* In the order of trial. */
static const struct source_kind *const kinds[] = {&site_source, &local_source};

static void inventory_clear(struct inventory *inventory)
{
    roots_clear(&inventory->roots);
    texts_clear(&inventory->problems);
    texts_clear(&inventory->notes);
}

struct source *source_append(struct dbgfs_resolver *resolver, const struct source_kind *kind,
                             bool is_optional)
{
    struct source *source = NEW(struct source);
    source->resolver = resolver;
    source->kind = kind;
    source->number = resolver->sources.count;
    source->is_optional = is_optional;
    VECTOR_PUSH(&resolver->sources, source);
    return source;
}

struct dbgfs_error *source_add(struct dbgfs_resolver *resolver, const char *text, bool is_optional)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!kinds[i]->claims(text))
            continue;
        struct dbgfs_error *error =
            kinds[i]->start(source_append(resolver, kinds[i], is_optional), text);
        if (error)
            source_remove_last(resolver);
        return error;
    }
    return dbgfs_error_new(DBGFS_CORRUPT, "%.*s://...: not a kind of source that dbgfs reads",
                           (int)strcspn(text, ":"), text);
}

void source_remove_last(struct dbgfs_resolver *resolver)
{
    struct source *source = resolver->sources.items[--resolver->sources.count];
    if (source->state)
        source->kind->stop(source->state);
    inventory_clear(&source->inventory);
    free(source->name);
    free(source);
}

static struct digest fingerprint_of(const struct roots *roots)
{
    struct hasher hasher = hasher_start();
    VECTOR_EACH(root, roots) {
        hasher_add(&hasher, &root->key, sizeof root->key);
        hasher_add_text(&hasher, root->path);
    }
    return hasher_finish(&hasher);
}

static void keep_findings(struct source *source, struct inventory *inventory)
{
    const struct root *first = inventory->roots.items;
    if (inventory->roots.count == 1 && text_equal(first->path, source->name))
        inventory->sole_root = first->key;
    roots_clear(&inventory->roots);
    LOCK(&source->inventory_lock);
    inventory_clear(&source->inventory);
    source->inventory = TAKE(*inventory);
}

struct dbgfs_error *source_refresh(struct source *source)
{
    struct dbgfs_resolver *resolver = source->resolver;
    const int64_t asked_at = clock_ms();
    LOCK(&source->lock);
    const unsigned epoch = catalog_epoch(resolver->catalog);
    if (asked_at < source->fresh_until && epoch == source->epoch)
        return NULL;
    CLEANUP(inventory_clear) struct inventory inventory = {0};
    source->kind->list(source, &inventory);
    const struct digest fingerprint = fingerprint_of(&inventory.roots);
    if (epoch != source->epoch || !digest_equal(&fingerprint, &source->fingerprint)) {
        TRY(catalog_list(resolver->catalog, source->number, &inventory.roots, true));
        source->is_reported = false;
        source->root_count = inventory.roots.count;
        source->surveyed_singly = 0;
        source->versions++;
        resolver->changes++;
    }
    const int64_t fresh_ms = inventory.is_provisional ? 0 : source->kind->fresh_ms;
    keep_findings(source, &inventory);
    source->fingerprint = fingerprint;
    source->epoch = epoch;
    source->listings++; /* Even if nothing changed: the cache may have been cleared. */
    /* Only a mount lasts long enough to follow changes, and it must not spend its time listing. */
    const int64_t now = clock_ms();
    if (source->kind->is_remote)
        source->fresh_until = now + fresh_ms;
    else if (resolver->options->mountpoint)
        source->fresh_until = now + MAX(fresh_ms, MIN(2 * (now - asked_at), MAX_FRESH_MS));
    else
        source->fresh_until = INT64_MAX;
    return NULL;
}

struct dbgfs_error *source_list_one(struct source *source, const struct root *root)
{
    const struct roots roots = {.items = (struct root *)root, .count = 1};
    TRY(catalog_list(source->resolver->catalog, source->number, &roots, false));
    source->fingerprint = (struct digest){0};
    source->versions++;
    source->resolver->changes++;
    source->listings++;
    return NULL;
}

void source_expire(struct source *source)
{
    source->fresh_until = 0;
}

struct dbgfs_error *source_open_root(struct dbgfs_resolver *resolver, const struct dbgfs_file *file,
                                     struct dbgfs_blob **blob)
{
    struct source *source = resolver->sources.items[file->source];
    AUTO_BLOB struct dbgfs_blob *root = recent_blob(&resolver->recent, &file->root);
    if (!root)
        TRY(source->kind->open(source, file->root_path, &root));
    if (!digest_equal(&root->identity, &file->root))
        return dbgfs_error_new(DBGFS_STALE, "changed while it was in use");
    if (root->extent.reader)
        recent_keep(&resolver->recent, root);
    *blob = TAKE(root);
    return NULL;
}

void source_complain(struct source *source, const char *problem)
{
    resolver_report(source->resolver, problem);
    LOCK(&source->inventory_lock);
    texts_add(&source->inventory.problems, problem);
}

static void add_all(struct texts *to, const struct texts *from)
{
    VECTOR_EACH(text, from)
        texts_add(to, *text);
    texts_sort_unique(to);
}

static struct dbgfs_error *findings_of(struct source *source, struct dbgfs_source_status *status)
{
    status->name = source->name;
    TRY(catalog_problems(source->resolver->catalog, source->number, &status->problems));
    LOCK(&source->inventory_lock);
    AUTO_FILE struct dbgfs_file sole = {0};
    if (status->problems.count == 0 &&
        !dbgfs_failed(
            catalog_get(source->resolver->catalog, &source->inventory.sole_root, &sole)) &&
        sole.roles == DBGFS_PLAIN)
        VECTOR_PUSH(&status->problems,
                    text_format("%s: not an ELF file, archive or package", source->name));
    status->is_missing = source->inventory.is_missing;
    add_all(&status->problems, &source->inventory.problems);
    add_all(&status->notes, &source->inventory.notes);
    return NULL;
}

struct dbgfs_error *source_status(struct source *source, struct dbgfs_source_status *status)
{
    if (source->kind->describe)
        source->kind->describe(source, status);
    return findings_of(source, status);
}

struct dbgfs_error *source_report(struct source *source)
{
    if (atomic_exchange(&source->is_reported, true))
        return NULL;
    struct dbgfs_source_status status = {0};
    struct dbgfs_error *error = findings_of(source, &status);
    VECTOR_EACH(problem, &status.problems)
        resolver_report(source->resolver, *problem);
    texts_clear(&status.problems);
    texts_clear(&status.notes);
    return error;
}
