/* The ready form: a file as clients read it best. */
#include "derive/derive.h"

#include "dbgfs/units.h"
#include "format/debuglink.h"
#include "format/supplement/merge.h"
#include "index/extract.h"

enum {
    VERSION = 1
};

struct plan {
    const struct dbgfs_file *file;
    bool removes_scripts;
    bool merges;
    struct dbgfs_file supplement; /* Has no roles unless it is to be merged. */
    struct dbgfs_program program;
    VECTOR(const struct skeleton *) renamed;
};

static void plan_clear(struct plan *plan)
{
    dbgfs_file_clear(&plan->supplement);
    dbgfs_program_clear(&plan->program);
    free(plan->renamed.items);
}

struct dbgfs_error *dbgfs_find_supplement(struct dbgfs_resolver *resolver,
                                          const struct dbgfs_file *debug, struct dbgfs_file *file)
{
    struct dbgfs_key key = {DBGFS_KEY_SUPPLEMENT, debug->supplement, debug->link, 0, debug};
    /* Its own package is the likeliest place, and with no ID to check, the only sure one. */
    struct dbgfs_error *error = dbgfs_find(resolver, &key, file);
    key.beside = NULL;
    return dbgfs_error_catch(&error, DBGFS_ABSENT) ? dbgfs_find(resolver, &key, file) : error;
}

/*
 * A unit that the sources hold is named after its DWO id. Every request for it then carries its
 * identity, and no absolute name, "..", namesake or stale file in the build tree gets in the way.
 */
static struct dbgfs_error *plan_renaming(struct dbgfs_resolver *resolver, struct plan *plan,
                                         struct hasher *identity)
{
    TRY(dbgfs_program_of(resolver, plan->file, &plan->program));
    VECTOR_EACH(skeleton, &plan->program.skeletons) {
        AUTO_FILE struct dbgfs_file unit = {0};
        struct dbgfs_error *error = dbgfs_find_unit(resolver, skeleton, &unit);
        if (dbgfs_error_catch(&error, DBGFS_ABSENT))
            continue;
        TRY(error);
        VECTOR_PUSH(&plan->renamed, skeleton);
        hasher_add_number(identity, skeleton->id);
    }
    return NULL;
}

/* A merge that fails leaves the file as it is, which gdb and elfutils can still use. */
static struct dbgfs_error *merge(struct dbgfs_resolver *resolver, const struct plan *plan,
                                 const struct elf *elf, struct elf_output *output)
{
    AUTO_BLOB struct dbgfs_blob *blob = NULL;
    AUTO_ELF struct elf supplement = {0};
    struct dbgfs_error *error =
        plan->supplement.roles ? extract(resolver, &plan->supplement, &blob) : NULL;
    if (blob)
        error = elf_open(blob->extent, &supplement);
    if (!error)
        error = supplement_merge(elf, blob ? &supplement : NULL, output);
    if (!dbgfs_error_is_damage(error))
        return error || !blob ? error : dbgfs_blob_check(blob);
    AUTO_FREE char *problem = text_format(
        "cannot merge %s: %s",
        plan->supplement.roles ? plan->supplement.origin : "its partial units", error->message);
    dbgfs_error_free(error);
    return resolver_blame(resolver, plan->file, problem, false);
}

static struct dbgfs_error *write_ready(struct dbgfs_resolver *resolver, void *context, int fd)
{
    const struct plan *plan = context;
    AUTO_BLOB struct dbgfs_blob *original = NULL;
    TRY(extract(resolver, plan->file, &original));
    AUTO_ELF struct elf elf = {0};
    TRY(elf_open(original->extent, &elf));
    AUTO_ELF_OUTPUT struct elf_output output = {0};
    TRY(elf_output_copy(&elf, &output));
    if (plan->removes_scripts)
        elf_output_remove(&output, ".debug_gdb_scripts");
    if (plan->removes_scripts && debuglink_leads_astray(&elf))
        elf_output_remove(&output, ".gnu_debuglink");
    if (plan->merges)
        TRY(merge(resolver, plan, &elf, &output));
    VECTOR_EACH(skeleton, &plan->renamed) {
        const struct dbgfs_id id = dbgfs_unit_id(*skeleton);
        AUTO_FREE char *name = text_format("%s.dwo", dbgfs_id_format(&id).hex);
        /* One that keeps its name is still served under that. */
        dbgfs_error_free(skeleton_rename(&output, *skeleton, name));
    }
    TRY(elf_output_write(&output, fd));
    uint32_t crc = 0;
    TRY(extent_crc32(original->extent, &crc));
    TRY(debuglink_forge_crc(fd, crc));
    return dbgfs_blob_check(original);
}

struct dbgfs_error *open_ready(struct dbgfs_resolver *resolver, const struct dbgfs_file *file,
                               struct dbgfs_blob **blob)
{
    if (file->roles & DBGFS_UNPREPARABLE)
        return dbgfs_error_new(DBGFS_CORRUPT, "a section of it is damaged");
    CLEANUP(plan_clear) struct plan plan = {.file = file};
    plan.removes_scripts = file->roles & DBGFS_HAS_SCRIPTS && !resolver->options->trust;
    struct hasher identity = derivation_start("ready", VERSION);
    derivation_add_input(&identity, &file->key);
    hasher_add_number(&identity, plan.removes_scripts);
    if (file->roles & DBGFS_DWARF && file->link) {
        struct dbgfs_error *error = dbgfs_find_supplement(resolver, file, &plan.supplement);
        dbgfs_error_catch(&error, DBGFS_ABSENT);
        TRY(error);
        derivation_add_input(&identity, &plan.supplement.key);
    }
    plan.merges = plan.supplement.roles || file->roles & DBGFS_HAS_PARTIALS;
    if (file->roles & DBGFS_HAS_SKELETONS && !plan.merges)
        TRY(plan_renaming(resolver, &plan, &identity));
    if (!(file->roles & DBGFS_UNREADY) && !plan.removes_scripts && !plan.merges &&
        plan.renamed.count == 0)
        return extract(resolver, file, blob);
    return derive(resolver, &identity, "preparing", file->origin, write_ready, &plan, blob);
}
