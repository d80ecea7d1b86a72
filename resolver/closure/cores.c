/* Opening the cores that a file holds. */
#include "dbgfs/closure.h"

#include "unpack/recording.h"

void dbgfs_cores_clear(struct dbgfs_cores *cores)
{
    VECTOR_EACH(core, cores) {
        dbgfs_blob_release(core->blob);
        dbgfs_file_clear(&core->file);
        core_clear(&core->contents);
        dbgfs_blob_release(core->container);
        dbgfs_file_clear(&core->container_file);
    }
    free(cores->items);
    *cores = (struct dbgfs_cores){0};
}

static struct dbgfs_core *add_core(struct dbgfs_cores *cores)
{
    VECTOR_PUSH(cores, (struct dbgfs_core){0});
    return &cores->items[cores->count - 1];
}

struct dbgfs_error *dbgfs_recorded_file(struct dbgfs_resolver *resolver,
                                        const struct dbgfs_core *core, size_t member,
                                        struct dbgfs_file *file)
{
    const char *name = recording_manifest(core->recording)->members.items[member].name;
    const struct digest key = dbgfs_member_key(&core->container_file.key, member);
    struct dbgfs_error *error = dbgfs_recall(resolver, &key, file);
    if (dbgfs_error_catch(&error, DBGFS_ABSENT)) {
        /* A search indexes the recording. */
        const struct dbgfs_key by_name = {
            .kind = DBGFS_KEY_MEMBER, .name = name, .beside = &core->container_file};
        AUTO_CANDIDATES struct dbgfs_candidates candidates = {0};
        TRY(dbgfs_find_all(resolver, &by_name, &candidates));
        error = dbgfs_recall(resolver, &key, file);
    }
    if (!dbgfs_error_catch(&error, DBGFS_ABSENT) && (error || file->roles))
        return error;
    dbgfs_file_clear(file);
    return dbgfs_error_new(DBGFS_CORRUPT, "%s: member %s is damaged or cut off; copy it again",
                           core->container_file.origin, name);
}

static struct dbgfs_error *open_recorded(struct dbgfs_resolver *resolver, struct dbgfs_core *core)
{
    const struct manifest *manifest = recording_manifest(core->recording);
    VECTOR_EACH(recorded, &core->recorded->modules)
        VECTOR_PUSH(&core->contents.modules, core_module_copy(&recorded->module));
    VECTOR_EACH(gap, &manifest->missing)
        if (gap->role == ROLE_CORE || gap->role == ROLE_RR_TRACE)
            texts_add(&core->contents.problems, gap->reason);
    for (size_t i = 0; i < manifest->members.count; i++) {
        if (recording_member_present(core->recording, i) == manifest->members.items[i].size)
            continue;
        VECTOR_PUSH(&core->contents.problems,
                    text_format("%s is truncated from member %s on; copy it again",
                                core->container_file.origin, manifest->members.items[i].name));
        break;
    }
    const size_t member = core->recorded->core;
    if (member == NO_MEMBER)
        return NULL;
    TRY(dbgfs_recorded_file(resolver, core, member, &core->file));
    core->blob = dbgfs_blob_within(core->container, recording_member(core->recording, member),
                                   core->file.key);
    return NULL;
}

/* DBGFS_ABSENT if `file` is no recording. */
static struct dbgfs_error *open_recording(struct dbgfs_resolver *resolver,
                                          const struct dbgfs_file *file, struct dbgfs_cores *cores)
{
    AUTO_BLOB struct dbgfs_blob *container = NULL;
    TRY(dbgfs_open(resolver, file, DBGFS_ORIGINAL, &container));
    struct recording *recording = NULL;
    TRY(dbgfs_error_wrap(recording_of_blob(container, &recording), "%s", file->origin));
    VECTOR_EACH(target, &recording_manifest(recording)->targets) {
        struct dbgfs_core *core = add_core(cores);
        core->recording = recording;
        core->recorded = target;
        core->container = dbgfs_blob_hold(container);
        core->container_file = dbgfs_file_copy(file);
        TRY(open_recorded(resolver, core));
    }
    return NULL;
}

static struct dbgfs_error *open_bare(struct dbgfs_resolver *resolver, const struct dbgfs_file *file,
                                     struct dbgfs_cores *cores)
{
    struct dbgfs_core *core = add_core(cores);
    core->file = dbgfs_file_copy(file);
    TRY(dbgfs_open(resolver, file, DBGFS_ORIGINAL, &core->blob));
    AUTO_ELF struct elf elf = {0};
    TRY(dbgfs_error_wrap(elf_open(core->blob->extent, &elf), "%s", file->origin));
    return dbgfs_error_wrap(core_read(&elf, &core->contents), "%s", file->origin);
}

static struct dbgfs_error *open_archived(struct dbgfs_resolver *resolver,
                                         const struct dbgfs_file *archive,
                                         struct dbgfs_cores *cores)
{
    const struct dbgfs_key key = {.kind = DBGFS_KEY_CORE, .beside = archive};
    AUTO_CANDIDATES struct dbgfs_candidates candidates = {0};
    TRY(dbgfs_find_all(resolver, &key, &candidates));
    struct digest last_recording = {0};
    VECTOR_EACH(candidate, &candidates) {
        const struct dbgfs_file *file = &candidate->file;
        if (candidate->objection || digest_equal(&file->parent, &last_recording))
            continue;
        if (file->data_offset != DBGFS_RECORDED) {
            TRY(open_bare(resolver, file, cores));
            continue;
        }
        last_recording = file->parent;
        AUTO_FILE struct dbgfs_file recording = {0};
        TRY(dbgfs_recall(resolver, &file->parent, &recording));
        TRY(open_recording(resolver, &recording, cores));
    }
    return NULL;
}

struct dbgfs_error *dbgfs_cores_open(struct dbgfs_resolver *resolver, const char *path,
                                     struct dbgfs_cores *cores)
{
    AUTO_FILE struct dbgfs_file file = {0};
    TRY(dbgfs_identify(resolver, path, &file));
    if (file.roles & DBGFS_CORE)
        return open_bare(resolver, &file, cores);
    const size_t before = cores->count;
    /* A recording that the catalog refused has no roles; opening it tells why. */
    if (file.roles & DBGFS_CONTAINER || !file.roles) {
        struct dbgfs_error *error = open_recording(resolver, &file, cores);
        TRY(dbgfs_error_catch(&error, DBGFS_ABSENT) ? open_archived(resolver, &file, cores)
                                                    : error);
    }
    return cores->count > before ? NULL
                                 : dbgfs_error_new(DBGFS_ABSENT, "%s: holds no core", file.origin);
}
