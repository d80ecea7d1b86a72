#include "index/search.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "index/extract.h"
#include "index/scan.h"
#include "source/source.h"
#include "store/labels.h"

#include <sys/param.h>

enum {
    LEAST_SHARE = 16,
    MIN_SINGLE_SURVEYS = 100,
};

struct search {
    struct quest *quest;
    bool is_current;
    unsigned changes;           /* The resolver's count when the catalog was last asked. */
    struct dbgfs_files matches; /* In the order of the sources. */
    struct dbgfs_files leads;   /* Roots that may hold a match, and are not fully indexed. */
    VECTOR(struct digest) followed;
    struct dbgfs_candidates *judged;
    bool has_answer;

    pthread_mutex_t lock;
    struct dbgfs_error *failure;
};

static struct dbgfs_error *sort_out(struct search *search, const char *label, bool is_hint)
{
    AUTO_FILES struct dbgfs_files files = {0};
    TRY(catalog_find(search->quest->resolver->catalog, label, &files));
    const struct dbgfs_file *beside = search->quest->key->beside;
    VECTOR_EACH(file, &files) {
        if (beside && !digest_equal(&beside->root, &file->root))
            continue;
        if (file->progress != DBGFS_INDEXED && dbgfs_file_is_root(file))
            VECTOR_PUSH(&search->leads, TAKE(*file));
        else if (!is_hint && !(file->roles & DBGFS_CONTAINER))
            VECTOR_PUSH(&search->matches, TAKE(*file));
    }
    return NULL;
}

/* That metadata names something in a directory is enough for the directory to exist. */
static bool take_as_directory(void *matches, const char *label, struct dbgfs_file *file)
{
    (void)label;
    file->roles = DBGFS_DIRECTORY;
    VECTOR_PUSH((struct dbgfs_files *)matches, TAKE(*file));
    return false;
}

static int in_source_order(const void *a, const void *b)
{
    const struct dbgfs_file *x = a;
    const struct dbgfs_file *y = b;
    if (x->source != y->source)
        return COMPARE(x->source, y->source);
    /* A loose unit needs no cutting. */
    const int order = COMPARE(x->roles & DBGFS_PACKAGE, y->roles & DBGFS_PACKAGE);
    return order ? order : strcmp(x->origin, y->origin);
}

static struct dbgfs_error *ask_catalog(struct search *search)
{
    const struct quest *quest = search->quest;
    struct catalog *catalog = quest->resolver->catalog;
    const unsigned changes = quest->resolver->changes;
    if (search->is_current && changes == search->changes)
        return NULL;
    dbgfs_files_clear(&search->matches);
    dbgfs_files_clear(&search->leads);
    /* Hints first: a root that is finished in between then shows up among the matches. */
    VECTOR_EACH(hint, &quest->hints)
        TRY(sort_out(search, *hint, true));
    VECTOR_EACH(label, &quest->labels)
        TRY(sort_out(search, *label, false));
    if (quest->directory)
        TRY(catalog_each(catalog, quest->directory, take_as_directory, &search->matches));
    VECTOR_SORT(&search->matches, in_source_order);
    search->changes = changes;
    search->is_current = true;
    return NULL;
}

/* A file's CRC is worked out once, and then is one of its labels. */
static struct dbgfs_error *check_crc(struct quest *quest, const struct dbgfs_file *file,
                                     char **objection)
{
    struct dbgfs_resolver *resolver = quest->resolver;
    AUTO_TEXTS struct texts label = {0};
    labels_add_crc(&label, quest->key->crc);
    AUTO_FILES struct dbgfs_files proven = {0};
    TRY(catalog_find(resolver->catalog, label.items[0], &proven));
    VECTOR_EACH(other, &proven)
        if (digest_equal(&other->key, &file->key))
            return NULL;

    AUTO_BLOB struct dbgfs_blob *blob = NULL;
    uint32_t crc = 0;
    TRY(extract(resolver, file, &blob));
    TRY(extent_crc32(blob->extent, &crc));
    TRY(dbgfs_blob_check(blob));
    if (crc != quest->key->crc)
        *objection = text_format("its CRC is %08x, not %08x: it is from another build", crc,
                                 quest->key->crc);
    AUTO_CHANGES struct changes changes = {0};
    labels_add_crc(&changes_add(&changes, CHANGE_ADD, file)->texts, crc);
    return catalog_apply(resolver->catalog, &changes);
}

static bool was_judged(const struct search *search, const struct dbgfs_file *file)
{
    VECTOR_EACH(candidate, search->judged)
        if (digest_equal(&candidate->file.key, &file->key))
            return true;
    return false;
}

static struct dbgfs_error *judge_matches(struct search *search, const struct source *source)
{
    struct quest *quest = search->quest;
    TRY(ask_catalog(search));
    VECTOR_EACH(file, &search->matches) {
        if (search->has_answer && !quest->seeks_all)
            break;
        if (file->source != source->number || was_judged(search, file))
            continue;
        char *objection = quest_objection(quest, file);
        if (!objection && quest->key->kind == DBGFS_KEY_DEBUGLINK) {
            struct dbgfs_error *error = check_crc(quest, file, &objection);
            if (!dbgfs_error_is_damage(error))
                TRY(dbgfs_error_wrap(error, "%s", file->origin));
            else
                objection = TAKE(error->message);
            dbgfs_error_free(error);
        }
        VECTOR_PUSH(search->judged, (struct dbgfs_candidate){dbgfs_file_copy(file), objection});
        search->has_answer |= !objection;
    }
    return NULL;
}

/* One root that cannot be read does not stop the search of the others. */
static void index_or_note(struct search *search, const struct dbgfs_file *root, enum depth depth,
                          bool is_lead)
{
    struct dbgfs_error *error = index_root(search->quest, root, depth);
    if (!error || (!is_lead && dbgfs_error_catch(&error, DBGFS_STALE)))
        return;
    if (error->code != DBGFS_STALE && !error->is_reported)
        source_complain(search->quest->resolver->sources.items[root->source], error->message);
    LOCK(&search->lock);
    if (!search->failure && error->code != DBGFS_ABSENT)
        search->failure = TAKE(error);
    dbgfs_error_free(error);
}

/* Surveying files one by one costs several times as much, so many leads give way to sweeps. */
static bool take_single_survey(struct source *source, const struct dbgfs_file *lead)
{
    return lead->progress != DBGFS_UNSEEN || source->kind->is_remote ||
           source->surveyed_singly++ <= MAX(source->root_count / LEAST_SHARE, MIN_SINGLE_SURVEYS);
}

static bool follow_lead(struct search *search, struct source *source, bool may_sweep)
{
    VECTOR_EACH(lead, &search->leads) {
        bool is_new = lead->source == source->number;
        VECTOR_EACH(key, &search->followed)
            is_new &= !digest_equal(key, &lead->key);
        if (!is_new || (may_sweep && !take_single_survey(source, lead)))
            continue;
        index_or_note(search, lead, DEPTH_FULL, true);
        if (!search->quest->met_other && !search->quest->is_found)
            VECTOR_PUSH(&search->followed, lead->key);
        return true;
    }
    return false;
}

struct sweep {
    struct search *search;
    struct dbgfs_files roots;
    enum depth depth;
};

static struct dbgfs_error *sweep_one(void *context, size_t index)
{
    const struct sweep *sweep = context;
    /* Listing the roots costs as much as surveying a few, so many lookups take few listings. */
    if (!sweep->search->quest->is_found ||
        (sweep->depth == DEPTH_SURVEY && index < sweep->roots.count / LEAST_SHARE))
        index_or_note(sweep->search, &sweep->roots.items[index], sweep->depth, false);
    return NULL;
}

/* Surveys reach the catalog in batches, so lookups that come together would each do them all. */
static struct claim *claim_survey(const struct source *source)
{
    struct hasher hasher = hasher_start();
    hasher_add_number(&hasher, source->number);
    const struct digest key = hasher_finish(&hasher);
    return claim_take(&source->resolver->claims, &key, false,
                      text_format("indexing %s", source->name));
}

/* Indexes the roots that have got only as far as `progress`. Says if none needs any sweep. */
static struct dbgfs_error *sweep_source(struct search *search, const struct source *source,
                                        enum dbgfs_progress progress, bool *is_settled)
{
    const struct dbgfs_key *key = search->quest->key;
    AUTO_CLAIM struct claim *turn = NULL;
    if (progress == DBGFS_UNSEEN && !key->beside && !source->kind->is_remote &&
        !(turn = claim_survey(source))) {
        search->quest->met_other = true;
        return NULL;
    }
    AUTO_FILES struct dbgfs_files unfinished = {0};
    TRY(catalog_unfinished(source->resolver->catalog, source->number, &unfinished));
    struct sweep sweep = {search, {0}, progress == DBGFS_UNSEEN ? DEPTH_SURVEY : DEPTH_SCAN};
    *is_settled = true;
    for (size_t i = 0; i < unfinished.count; i++) {
        /* A survey costs the same at any size, and debug files are among the largest in a tree. */
        struct dbgfs_file *root =
            &unfinished.items[progress == DBGFS_UNSEEN ? unfinished.count - 1 - i : i];
        *is_settled &= root->progress == DBGFS_LISTED;
        if (root->progress == progress &&
            (!key->beside || digest_equal(&key->beside->root, &root->key)))
            VECTOR_PUSH(&sweep.roots, TAKE(*root));
    }
    struct dbgfs_error *error = parallel_for(sweep.roots.count, sweep_one, &sweep);
    dbgfs_files_clear(&sweep.roots);
    search->is_current = false; /* Another process may have done the work. */
    return error ?: quest_flush(search->quest);
}

/* Listing a large directory again is slow, and needless for a file that is still as it was. */
static bool answers_unlisted(struct search *search, const struct source *source)
{
    struct dbgfs_resolver *resolver = source->resolver;
    if (search->quest->seeks_all || source->listings == 0 || source->kind->is_remote ||
        clock_ms() < source->fresh_until || resolver->options->public_only)
        return false;
    const size_t judged = search->judged->count;
    AUTO_BLOB struct dbgfs_blob *root = NULL;
    if (!dbgfs_failed(judge_matches(search, source)) && search->has_answer &&
        !dbgfs_failed(source_open_root(
            resolver, &search->judged->items[search->judged->count - 1].file, &root)))
        return true;
    while (search->judged->count > judged) {
        struct dbgfs_candidate *last = &search->judged->items[--search->judged->count];
        dbgfs_file_clear(&last->file);
        free(last->objection);
    }
    return search->has_answer = false;
}

/* What is indexed comes first, then what names and metadata point to, then all the rest. */
static struct dbgfs_error *search_source(struct search *search, struct source *source)
{
    static const enum dbgfs_progress sweeps[] = {DBGFS_UNSEEN, DBGFS_PARTIAL};
    struct quest *quest = search->quest;
    if (answers_unlisted(search, source))
        return NULL;
    TRY(source_refresh(source));
    const unsigned listing = source->listings;
    size_t swept = source->settled == listing ? COUNT_OF(sweeps) : 0;
    const bool was_settled = swept > 0;
    for (;;) {
        quest->is_found = false;
        quest->met_other = false;
        TRY(quest_flush(quest));
        TRY(judge_matches(search, source));
        if (search->has_answer && !quest->seeks_all)
            return NULL;
        if (follow_lead(search, source, swept == 0))
            continue;
        if (swept == COUNT_OF(sweeps))
            break;
        bool is_settled = false;
        TRY(sweep_source(search, source, sweeps[swept], &is_settled));
        swept = is_settled ? COUNT_OF(sweeps) : swept + (!quest->is_found && !quest->met_other);
    }
    if (!was_settled && !search->failure && !quest->key->beside) {
        source->resolver->changes++;
        source->settled = listing;
    }
    return NULL;
}

static struct dbgfs_error *search_sources(struct search *search)
{
    VECTOR_EACH(source, &search->quest->resolver->sources) {
        TRY(search_source(search, *source));
        TRY(source_report(*source));
        if (search->has_answer && !search->quest->seeks_all)
            break;
    }
    return search->has_answer ? NULL : TAKE(search->failure);
}

struct dbgfs_error *search(struct quest *quest, struct dbgfs_candidates *candidates)
{
    struct search search = {.quest = quest, .judged = candidates};
    struct dbgfs_error *error = search_sources(&search);
    dbgfs_files_clear(&search.matches);
    dbgfs_files_clear(&search.leads);
    free(search.followed.items);
    dbgfs_error_free(search.failure);
    return error;
}
