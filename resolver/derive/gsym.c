/* A GSYM made from a debug file, with its supplementary file and split units. */
#include "derive/derive.h"

#include "dbgfs/symbols.h"
#include "dbgfs/units.h"
#include "derive/unit_list.h"
#include "format/gsym/convert.h"
#include "index/extract.h"

enum {
    VERSION = 6
};

/* All that the catalog can tell of the inputs, which is enough to name the result. */
struct plan {
    const struct dbgfs_file *file;
    bool has_supplement;
    struct skeletons skeletons;
    size_t units_found;
    struct hasher identity;
};

static void plan_clear(struct plan *plan)
{
    skeletons_clear(&plan->skeletons);
}

static struct dbgfs_error *plan_supplement(struct dbgfs_resolver *resolver, struct plan *plan,
                                           struct texts *lacks)
{
    AUTO_FILE struct dbgfs_file supplement = {0};
    struct dbgfs_error *error = dbgfs_find_supplement(resolver, plan->file, &supplement);
    plan->has_supplement = !error;
    if (dbgfs_error_catch(&error, DBGFS_ABSENT) && lacks)
        VECTOR_PUSH(lacks,
                    text_format("no source has its supplementary file %s", plan->file->link));
    derivation_add_input(&plan->identity, &supplement.key);
    return error;
}

static struct dbgfs_error *plan_units(struct dbgfs_resolver *resolver, struct plan *plan,
                                      struct texts *lacks)
{
    TRY(unit_list_get(resolver, plan->file, &plan->skeletons));
    const char *missing = NULL;
    VECTOR_EACH(skeleton, &plan->skeletons) {
        AUTO_FILE struct dbgfs_file unit = {0};
        struct dbgfs_error *error = dbgfs_find_unit(resolver, skeleton, &unit);
        plan->units_found += !error;
        if (dbgfs_error_catch(&error, DBGFS_ABSENT))
            missing = skeleton->name;
        TRY(error);
        derivation_add_input(&plan->identity, &unit.key);
    }
    if (missing && lacks)
        VECTOR_PUSH(lacks, text_format("no source has %zu of its %zu split units, such as %s",
                                       plan->skeletons.count - plan->units_found,
                                       plan->skeletons.count, missing));
    return NULL;
}

static struct dbgfs_error *write_gsym(struct dbgfs_resolver *resolver, void *context, int fd)
{
    const struct plan *plan = context;
    AUTO_BLOB struct dbgfs_blob *debug = NULL;
    TRY((plan->has_supplement ? open_ready : extract)(resolver, plan->file, &debug));
    AUTO_BLOB struct dbgfs_blob *package = NULL;
    struct dbgfs_error *error =
        plan->units_found > 0 ? open_dwp(resolver, plan->file, &package) : NULL;
    dbgfs_error_catch(&error, DBGFS_ABSENT);
    TRY(error);
    const struct gsym_inputs inputs = {debug->extent, package ? &package->extent : NULL};
    TRY(gsym_convert(&inputs, fd));
    return dbgfs_blob_check(debug);
}

static struct dbgfs_error *open_noting(struct dbgfs_resolver *resolver,
                                       const struct dbgfs_file *file, struct texts *lacks,
                                       struct dbgfs_blob **blob)
{
    if (file->roles & DBGFS_GSYM)
        return extract(resolver, file, blob);
    CLEANUP(plan_clear) struct plan plan = {file, .identity = derivation_start("gsym", VERSION)};
    derivation_add_input(&plan.identity, &file->key);
    if (file->link)
        TRY(plan_supplement(resolver, &plan, lacks));
    TRY(plan_units(resolver, &plan, lacks));
    if (!(file->roles & (DBGFS_DWARF | DBGFS_OBJECT)) && lacks)
        texts_add(lacks, "no source has its DWARF, so only its symbols are used");
    return derive(resolver, &plan.identity, "making a GSYM of", file->origin, write_gsym, &plan,
                  blob);
}

struct dbgfs_error *open_gsym(struct dbgfs_resolver *resolver, const struct dbgfs_file *file,
                              struct dbgfs_blob **blob)
{
    return open_noting(resolver, file, NULL, blob);
}

struct dbgfs_error *dbgfs_open_gsym(struct dbgfs_resolver *resolver, const struct dbgfs_file *file,
                                    struct texts *lacks, struct dbgfs_blob **blob)
{
    return dbgfs_error_wrap(open_noting(resolver, file, lacks, blob), "%s", file->origin);
}

struct dbgfs_error *dbgfs_get_gsym(struct dbgfs_resolver *resolver, const struct dbgfs_id *id,
                                   struct dbgfs_blob **blob)
{
    /* A file that turns out changed or damaged is not found a second time. */
    for (bool is_last = false;; is_last = true) {
        AUTO_FILE struct dbgfs_file file = {0};
        TRY(dbgfs_find_symbols(resolver, id, &file));
        const bool is_stored = file.roles & DBGFS_GSYM;
        struct dbgfs_error *error =
            dbgfs_open(resolver, &file, is_stored ? DBGFS_ORIGINAL : DBGFS_AS_GSYM, blob);
        if (!error || is_last ||
            !(error->code == DBGFS_STALE || (is_stored && dbgfs_error_is_damage(error))))
            return error;
        dbgfs_error_free(error);
    }
}
