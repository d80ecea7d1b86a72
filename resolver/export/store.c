#include "export/store.h"

#include "base/parallel.h"
#include "dbgfs/units.h"
#include "export/source_walk.h"
#include "format/likeness.h"
#include "source/unit_owners.h"

enum {
    WIDTH = 8, /* Each upload holds a few parts of 16 MiB in memory. */
    OF_A_BUILD = DBGFS_DWARF | DBGFS_SYMBOLS | DBGFS_EXECUTABLE | DBGFS_SUPPLEMENT | DBGFS_GSYM,
};

struct build {
    struct dbgfs_id id;
    struct dbgfs_file debug; /* Has no roles if there is none. */
    bool is_refused;         /* The store may hold another build under this ID. */
};

struct export
{
    const struct store *store;
    const struct store_plan *plan;
    VECTOR(struct build) builds;
    struct unit_owners owners; /* Filled only if the plan is thorough. */
};

static void export_clear(struct export *export)
{
    VECTOR_EACH(build, &export->builds)
        dbgfs_file_clear(&build->debug);
    free(export->builds.items);
    unit_owners_clear(&export->owners);
}

static void list_build(void *ids, const char *hex, const struct dbgfs_file *file)
{
    (void)hex;
    if (file->roles & OF_A_BUILD)
        VECTOR_PUSH((struct build_ids *)ids, file->id);
}

char *store_lack_of_id(const char *file)
{
    return text_format("%s has no build ID, so a store cannot hold it", file);
}

static void list_nameless(void *gaps, const char *name, const struct dbgfs_file *file)
{
    (void)name;
    if (file->roles & DBGFS_DWARF && file->id.size == 0)
        VECTOR_PUSH((struct texts *)gaps, store_lack_of_id(file->origin));
}

struct dbgfs_error *store_list_builds(struct dbgfs_resolver *resolver, struct build_ids *ids,
                                      struct tally *tally)
{
    TRY(dbgfs_index(resolver, DBGFS_FULL));
    TRY(dbgfs_list(resolver, DBGFS_BY_ID, "", list_build, ids));
    TRY(dbgfs_list(resolver, DBGFS_BY_NAME, "", list_nameless, &tally->gaps));
    /* The resolver has told the user of each. */
    AUTO_STATUS struct dbgfs_status status = {0};
    TRY(dbgfs_status(resolver, &status));
    VECTOR_EACH(source, &status.sources)
        if (source->problems.count > 0)
            VECTOR_PUSH(&tally->problems,
                        text_format("%s: not all of it could be read", source->name));
    if (ids->count == 0)
        texts_add(&tally->problems, "the sources list no build; name one with --for");
    return NULL;
}

/* One of the two files that say which build an ID stands for. */
struct original {
    struct dbgfs_key key;
    struct dbgfs_file file;
    struct dbgfs_blob *blob; /* NULL if there is none. */
};

static void original_clear(struct original *original)
{
    dbgfs_file_clear(&original->file);
    dbgfs_blob_release(original->blob);
}

static struct dbgfs_error *offer_file(const struct store *store, struct build *build,
                                      enum debuginfod_kind kind, const char *origin,
                                      struct dbgfs_blob *blob, bool is_trial)
{
    const struct offer offer = {kind, &build->id, NULL, origin, blob, is_trial};
    return blob && !build->is_refused ? store_offer(store, &offer, &build->is_refused) : NULL;
}

static struct dbgfs_error *seek_clashes(struct dbgfs_resolver *resolver,
                                        const struct original *first)
{
    AUTO_CANDIDATES struct dbgfs_candidates candidates = {0};
    TRY(dbgfs_find_all(resolver, &first->key, &candidates));
    VECTOR_EACH(other, &candidates) {
        if (other->objection || digest_equal(&other->file.key, &first->file.key))
            continue;
        AUTO_BLOB struct dbgfs_blob *blob = NULL;
        TRY(dbgfs_open(resolver, &other->file, DBGFS_ORIGINAL, &blob));
        bool differ = false;
        TRY(builds_differ(first->blob->extent, blob->extent, &differ));
        if (differ)
            return dbgfs_error_new(DBGFS_CORRUPT, "%s: a clash: %s has its ID, and comes first",
                                   other->file.origin, first->file.origin);
    }
    return NULL;
}

static void open_original(const struct export *export, struct original *original)
{
    const struct store *store = export->store;
    tally_note(store->tally, dbgfs_get(store->resolver, &original->key, DBGFS_ORIGINAL,
                                       &original->file, &original->blob));
    if (original->blob && export->plan->is_thorough)
        tally_note(store->tally, seek_clashes(store->resolver, original));
}

static struct dbgfs_error *write_originals(void *context, size_t index)
{
    const struct export *export = context;
    const struct store *store = export->store;
    struct build *build = &export->builds.items[index];
    CLEANUP(original_clear)
    struct original debug = {.key = {.kind = DBGFS_KEY_DEBUGINFO, .id = build->id}};
    CLEANUP(original_clear)
    struct original code = {.key = {.kind = DBGFS_KEY_EXECUTABLE, .id = build->id}};
    open_original(export, &debug);
    open_original(export, &code);
    /* A clash in either keeps both out, so that no directory mixes two builds. */
    if (debug.blob)
        TRY(offer_file(store, build, DEBUGINFOD_EXECUTABLE, code.file.origin, code.blob, true));
    TRY(offer_file(store, build, DEBUGINFOD_DEBUGINFO, debug.file.origin, debug.blob, false));
    TRY(offer_file(store, build, DEBUGINFOD_EXECUTABLE, code.file.origin, code.blob, false));
    build->debug = TAKE(debug.file);
    return NULL;
}

/* Fails with DBGFS_ABSENT if a part of the DWARF is in no source. */
static struct dbgfs_error *check_whole(struct dbgfs_resolver *resolver,
                                       const struct dbgfs_file *debug)
{
    if (!(debug->roles & DBGFS_DWARF))
        return dbgfs_error_new(DBGFS_ABSENT, "there is no DWARF");
    AUTO_FILE struct dbgfs_file supplement = {0};
    if (debug->link)
        TRY(dbgfs_error_wrap(dbgfs_find_supplement(resolver, debug, &supplement),
                             "supplementary file %s", debug->link));
    AUTO_PROGRAM struct dbgfs_program program = {0};
    if (debug->roles & DBGFS_HAS_SKELETONS)
        TRY(dbgfs_program_of(resolver, debug, &program));
    VECTOR_EACH(skeleton, &program.skeletons) {
        AUTO_FILE struct dbgfs_file unit = {0};
        TRY(dbgfs_error_wrap(dbgfs_find_unit(resolver, skeleton, &unit), "split unit %s",
                             skeleton->name));
    }
    return NULL;
}

/* Nothing in a GSYM tells how complete it is, so one is made only from whole DWARF, and once. */
static struct dbgfs_error *write_gsym(const struct store *store, struct build *build)
{
    struct dbgfs_resolver *resolver = store->resolver;
    AUTO_FREE char *path = debuginfod_path(&build->id, DEBUGINFOD_GSYM, NULL);
    AUTO_HOLDING struct holding held = {0};
    TRY(destination_get(&store->destination, path, &held));
    if (held.blob) {
        tally_keep(store->tally);
        return NULL;
    }
    const struct dbgfs_key key = {.kind = DBGFS_KEY_GSYM, .id = build->id};
    AUTO_BLOB struct dbgfs_blob *blob = NULL;
    struct dbgfs_error *error = dbgfs_get(resolver, &key, DBGFS_ORIGINAL, NULL, &blob);
    if (dbgfs_error_catch(&error, DBGFS_ABSENT))
        error = check_whole(resolver, &build->debug)
                    ?: dbgfs_open(resolver, &build->debug, DBGFS_AS_GSYM, &blob);
    tally_note(store->tally, error);
    return offer_file(store, build, DEBUGINFOD_GSYM, path, blob, false);
}

static void note_parts(struct export *export, const struct dbgfs_file *debug)
{
    const struct store *store = export->store;
    AUTO_PROGRAM struct dbgfs_program program = {0};
    if (debug->roles & DBGFS_HAS_SKELETONS &&
        !dbgfs_failed(dbgfs_program_of(store->resolver, debug, &program)))
        unit_owners_add(&export->owners, &program);
    struct dbgfs_error *error = check_whole(store->resolver, debug);
    if (error)
        tally_gap(store->tally,
                  text_format("%s: exported in part: %s", debug->origin, error->message));
    dbgfs_error_free(error);
}

static struct dbgfs_error *write_derived(void *context, size_t index)
{
    struct export *export = context;
    const struct store *store = export->store;
    struct build *build = &export->builds.items[index];
    if (build->is_refused)
        return NULL;
    if (export->plan->is_thorough && build->debug.roles & DBGFS_DWARF)
        note_parts(export, &build->debug);
    AUTO_BLOB struct dbgfs_blob *package = NULL;
    if (build->debug.roles & DBGFS_HAS_SKELETONS)
        tally_note(store->tally,
                   dbgfs_open(store->resolver, &build->debug, DBGFS_AS_DWP, &package));
    TRY(offer_file(store, build, DEBUGINFOD_DWP, build->debug.origin, package, false));
    return write_gsym(store, build);
}

static struct dbgfs_error *write_source(void *context, const struct dbgfs_sourcecode *code,
                                        const struct dbgfs_source_file *file,
                                        const struct dbgfs_source_text *text)
{
    const struct offer offer = {DEBUGINFOD_SOURCE, &code->debug.id, file->place,
                                text->origin,      text->blob,      false};
    return store_offer(context, &offer, &(bool){false});
}

static struct dbgfs_error *write_sources(const struct export *export)
{
    AUTO_SOURCE_WALK struct source_walk walk = {.resolver = export->store->resolver,
                                                .reach = DBGFS_ANYWHERE,
                                                .visit = write_source,
                                                .context = (void *)export->store,
                                                .tally = export->store->tally};
    VECTOR_EACH(build, &export->builds)
        if (!build->is_refused)
            VECTOR_PUSH(&walk.debug_files, &build->debug);
    return source_walk_run(&walk);
}

struct strays {
    struct unit_owners *owners;
    struct texts origins;
};

static void list_stray(void *context, const char *hex, const struct dbgfs_file *file)
{
    struct strays *strays = context;
    const struct dbgfs_id unit = dbgfs_id_parse(hex, strlen(hex));
    if (!unit_owners_next(strays->owners, &unit, &(size_t){0}, &(struct dbgfs_id){0}))
        texts_add(&strays->origins, file->origin);
}

/* A store keeps units by their build, which only a debug file tells. */
static struct dbgfs_error *note_stray_units(struct export *export)
{
    const struct store *store = export->store;
    struct strays strays = {.owners = &export->owners};
    struct dbgfs_error *error = dbgfs_list(store->resolver, DBGFS_BY_UNIT, "", list_stray, &strays);
    AUTO_TEXTS struct texts origins = strays.origins;
    texts_sort_unique(&origins);
    AUTO_FREE char *others = text_format(" and %zu more", origins.count - 1);
    if (origins.count > 0)
        tally_gap(store->tally,
                  text_format("%s%s: left out split units that no exported debug file names",
                              origins.items[0], origins.count > 1 ? others : ""));
    return error;
}

static int by_id(const void *a, const void *b)
{
    return memcmp(a, b, 1 + ((const struct dbgfs_id *)a)->size);
}

struct dbgfs_error *store_write(const struct store *store, const struct store_plan *plan)
{
    CLEANUP(export_clear) struct export export = {.store = store, .plan = plan};
    AUTO_VECTOR struct build_ids ids = {0};
    VECTOR_EACH(id, &plan->ids)
        VECTOR_PUSH(&ids, *id);
    VECTOR_SORT(&ids, by_id);
    VECTOR_EACH(id, &ids)
        if (id->size > 0 && (id == ids.items || !dbgfs_id_equal(id - 1, id)))
            VECTOR_PUSH(&export.builds, (struct build){.id = *id});

    TRY(parallel_for_wide(export.builds.count, WIDTH, write_originals, &export));
    TRY(parallel_for(export.builds.count, write_derived, &export));
    if (plan->is_thorough)
        TRY(note_stray_units(&export));
    return plan->skips_sources ? NULL : write_sources(&export);
}
