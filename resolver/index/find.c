/* From a key to a file. */
#include "index/search.h"

#include "base/path.h"
#include "source/source.h"
#include "source/stores.h"

enum {
    MAX_ATTEMPTS = 3,
    MAX_LINKS = 16,
};

void dbgfs_candidates_clear(struct dbgfs_candidates *candidates)
{
    VECTOR_EACH(candidate, candidates) {
        dbgfs_file_clear(&candidate->file);
        free(candidate->objection);
    }
    free(candidates->items);
    *candidates = (struct dbgfs_candidates){0};
}

static struct dbgfs_error *gather_listed(struct dbgfs_resolver *resolver,
                                         const struct dbgfs_key *key, bool seeks_all,
                                         struct dbgfs_candidates *candidates)
{
    for (int attempt = 1;; attempt++) {
        AUTO_QUEST struct quest quest = {0};
        const unsigned epoch = catalog_epoch(resolver->catalog);
        struct dbgfs_error *error = quest_start(resolver, key, &quest);
        quest.seeks_all = seeks_all;
        if (!error)
            error = search(&quest, candidates);
        if (attempt == MAX_ATTEMPTS || (!dbgfs_error_catch(&error, DBGFS_STALE) &&
                                        (error || epoch == catalog_epoch(resolver->catalog))))
            return error;
        dbgfs_candidates_clear(candidates);
        VECTOR_EACH(source, &resolver->sources)
            source_expire(*source);
    }
}

static bool any_fits(const struct dbgfs_candidates *candidates)
{
    VECTOR_EACH(candidate, candidates)
        if (!candidate->objection)
            return true;
    return false;
}

/* A symbol table, or a file with a damaged section, is better than nothing. */
static void settle_for_symbols(const struct dbgfs_key *key, struct dbgfs_candidates *candidates)
{
    VECTOR_EACH(candidate, candidates)
        if (key->kind == DBGFS_KEY_DEBUGINFO &&
            candidate->file.roles & (DBGFS_SYMBOLS | DBGFS_UNPREPARABLE) &&
            dbgfs_id_equal(&candidate->file.id, &key->id) && !any_fits(candidates))
            free(TAKE(candidate->objection));
}

/* A source that fails does not keep the stores from being asked, but then nothing is absent. */
static struct dbgfs_error *gather(struct dbgfs_resolver *resolver, const struct dbgfs_key *key,
                                  bool seeks_all, struct dbgfs_candidates *candidates)
{
    struct dbgfs_error *error = gather_listed(resolver, key, seeks_all, candidates);
    if (any_fits(candidates))
        return error;
    struct dbgfs_error *remote = stores_fetch(resolver, key);
    if (!remote) {
        dbgfs_error_free(error);
        dbgfs_candidates_clear(candidates);
        error = gather_listed(resolver, key, seeks_all, candidates);
    } else if (!error && remote->code != DBGFS_ABSENT) {
        error = TAKE(remote);
    }
    dbgfs_error_free(remote);
    settle_for_symbols(key, candidates);
    if (any_fits(candidates))
        dbgfs_error_free(TAKE(error));
    return error;
}

struct dbgfs_error *dbgfs_find_all(struct dbgfs_resolver *resolver, const struct dbgfs_key *key,
                                   struct dbgfs_candidates *candidates)
{
    return gather(resolver, key, true, candidates);
}

static struct dbgfs_error *none_fits(const struct dbgfs_candidates *candidates)
{
    VECTOR_EACH(candidate, candidates)
        if (candidate->objection && !(candidate->file.roles & DBGFS_LINK))
            return dbgfs_error_new(DBGFS_ABSENT, "passed over %s: %s", candidate->file.origin,
                                   candidate->objection);
    return dbgfs_error_new(DBGFS_ABSENT, "not in any source");
}

static bool are_copies(const struct dbgfs_file *a, const struct dbgfs_file *b)
{
    return digest_equal(&a->key, &b->key) || (a->id.size > 0 && dbgfs_id_equal(&a->id, &b->id));
}

static struct dbgfs_error *fits_both(const struct dbgfs_file *a, const struct dbgfs_file *b)
{
    return dbgfs_error_new(DBGFS_ABSENT, "the name fits both %s and %s", a->origin, b->origin);
}

/* With only a name to go by, two different files are as bad as none. */
static struct dbgfs_error *choose_unique(struct dbgfs_resolver *resolver,
                                         struct dbgfs_candidates *candidates,
                                         struct dbgfs_file *file)
{
    struct dbgfs_file *chosen = NULL;
    VECTOR_EACH(candidate, candidates) {
        struct dbgfs_file *other = &candidate->file;
        if (candidate->objection || dbgfs_failed(dbgfs_follow(resolver, other)) ||
            other->roles & (DBGFS_PLAIN | DBGFS_PACKAGE))
            continue;
        if (chosen && !are_copies(chosen, other))
            return fits_both(chosen, other);
        if (!chosen || (chosen->roles & DBGFS_SYMBOLS && other->roles & DBGFS_DWARF))
            chosen = other;
    }
    if (!chosen)
        return none_fits(candidates);
    *file = TAKE(*chosen);
    return NULL;
}

struct dbgfs_error *dbgfs_find(struct dbgfs_resolver *resolver, const struct dbgfs_key *key,
                               struct dbgfs_file *file)
{
    const bool by_name_alone =
        key->kind == DBGFS_KEY_NAME || (key->kind == DBGFS_KEY_SUPPLEMENT && key->id.size == 0);
    AUTO_CANDIDATES struct dbgfs_candidates candidates = {0};
    TRY(gather(resolver, key, by_name_alone, &candidates));
    if (by_name_alone)
        return choose_unique(resolver, &candidates, file);
    VECTOR_EACH(candidate, &candidates) {
        if (!candidate->objection) {
            *file = TAKE(candidate->file);
            return NULL;
        }
    }
    return none_fits(&candidates);
}

struct dbgfs_error *dbgfs_recall(struct dbgfs_resolver *resolver, const struct digest *key,
                                 struct dbgfs_file *file)
{
    AUTO_FILE struct dbgfs_file known = {0};
    TRY(catalog_get(resolver->catalog, key, &known));
    TRY(source_refresh(resolver->sources.items[known.source]));
    return catalog_get(resolver->catalog, key, file);
}

/* A symbolic link may lead into another package, but not into one of several. */
static struct dbgfs_error *find_elsewhere(struct dbgfs_resolver *resolver, const char *path,
                                          struct dbgfs_file *target)
{
    AUTO_CANDIDATES struct dbgfs_candidates candidates = {0};
    TRY(dbgfs_find_all(resolver, &(struct dbgfs_key){.kind = DBGFS_KEY_MEMBER, .name = path},
                       &candidates));
    struct dbgfs_file *chosen = NULL;
    VECTOR_EACH(candidate, &candidates) {
        if (candidate->objection)
            continue;
        if (chosen && !are_copies(chosen, &candidate->file))
            return fits_both(chosen, &candidate->file);
        chosen = chosen ? chosen : &candidate->file;
    }
    if (!chosen)
        return none_fits(&candidates);
    *target = TAKE(*chosen);
    return NULL;
}

struct dbgfs_error *dbgfs_follow(struct dbgfs_resolver *resolver, struct dbgfs_file *file)
{
    for (int links = 0; file->roles & DBGFS_LINK; links++) {
        if (links == MAX_LINKS || !*file->link)
            return dbgfs_error_new(DBGFS_ABSENT, "%s: the link leads nowhere", file->origin);
        const struct dbgfs_key key = {
            .kind = DBGFS_KEY_SIBLING, .name = file->link, .beside = file};
        AUTO_FILE struct dbgfs_file target = {0};
        struct dbgfs_error *error = dbgfs_find(resolver, &key, &target);
        if (!(file->roles & DBGFS_HARD_LINK) && dbgfs_error_catch(&error, DBGFS_ABSENT))
            error = find_elsewhere(resolver, file->link, &target);
        TRY(dbgfs_error_wrap(error, "%s: link to %s", file->origin, file->link));
        dbgfs_file_clear(file);
        *file = TAKE(target);
    }
    return NULL;
}
