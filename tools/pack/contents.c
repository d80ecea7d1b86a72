/* From a closure to the members of a recording. */
#include "pack/packing.h"

#include "base/path.h"
#include "base/tree.h"
#include "format/core/root.h"

enum {
    FEW_SOURCES = 5
};

static enum member_role role_of(const struct dbgfs_part *part)
{
    static const enum member_role roles[] = {
        [DBGFS_PART_EXECUTABLE] = ROLE_EXECUTABLE,
        [DBGFS_PART_DEBUGINFO] = ROLE_DEBUGINFO,
        [DBGFS_PART_SUPPLEMENT] = ROLE_SUPPLEMENT,
        [DBGFS_PART_UNIT] = ROLE_DWO,
    };
    return part->file.roles & DBGFS_PACKAGE ? ROLE_DWP : roles[part->kind];
}

static struct dbgfs_error *add_file(struct packing *packing, const struct dbgfs_file *file,
                                    enum member_role role, const char *path, size_t *index)
{
    AUTO_BLOB struct dbgfs_blob *blob = NULL;
    TRY(dbgfs_open(packing->resolver, file, DBGFS_ORIGINAL, &blob));
    *index = packing_add_blob(packing, blob, role, path);
    return NULL;
}

static struct dbgfs_error *why_missing(const struct dbgfs_part *part)
{
    const struct dbgfs_candidate *first = part->rejected.count > 0 ? part->rejected.items : NULL;
    return first ? dbgfs_error_new(DBGFS_ABSENT, "passed over %s: %s", first->file.origin,
                                   first->objection)
                 : dbgfs_error_new(DBGFS_ABSENT, "%s", part->failure ?: "not in any source");
}

static void describe(const struct dbgfs_module *module, const struct dbgfs_part *part,
                     struct member *member)
{
    if (part->kind == DBGFS_PART_UNIT) {
        struct cursor number = cursor_over(part->id.bytes, part->id.size, ORDER_BIG);
        VECTOR_PUSH(&member->dwo_ids, cursor_u64(&number));
        if (member->roles & ROLE_DWP)
            member->build_id = module->id;
        return;
    }
    member->build_id = part->file.id;
    /* Without an ID, only the debuglink's CRC can have led to it. */
    if (member->roles == ROLE_DEBUGINFO && part->file.id.size == 0) {
        member->has_crc = true;
        member->crc = module->program.crc;
    }
}

/* Gives the member, or NO_MEMBER after noting the gap. */
static size_t add_part(struct packing *packing, const struct dbgfs_module *module,
                       const struct dbgfs_part *part, const char *module_path)
{
    const enum member_role role = role_of(part);
    const bool is_known_by_module = part->kind <= DBGFS_PART_DEBUGINFO;
    size_t index = NO_MEMBER;
    struct dbgfs_error *error = NULL;
    if (!part->is_found)
        error = why_missing(part);
    else if (role == ROLE_EXECUTABLE)
        error = add_file(packing, &part->file, role, module_path, &index);
    else
        error = add_file(packing, &part->file, role,
                         part->name && role != ROLE_DWP ? part->name : path_base(part->file.name),
                         &index);
    if (!error)
        describe(module, part, &packing->manifest.members.items[index]);
    if (!error && role == ROLE_DEBUGINFO && part->file.roles & DBGFS_SYMBOLS)
        error = dbgfs_error_new(DBGFS_ABSENT, "only a symbol table was found");
    if (error)
        packing_add_gap(packing, role, is_known_by_module ? module_path : part->name, &part->id,
                        error->message);
    dbgfs_error_free(error);
    return index;
}

struct source_listing {
    struct packing *packing;
    struct recorded_build build;
};

static struct dbgfs_error *add_source(void *context, const struct dbgfs_module_source *source)
{
    struct source_listing *listing = context;
    if (source->error) {
        packing_add_gap(listing->packing, ROLE_SOURCE, source->path, NULL, source->error->message);
        return NULL;
    }
    size_t index = NO_MEMBER;
    TRY(packing_add_source(listing->packing, source->text.blob, source->path, &index));
    VECTOR_PUSH(&listing->build.sources,
                (struct recorded_source){text_copy(source->path), index, source->text.is_verified});
    return NULL;
}

/* A system library lacks thousands, whose names would bury those of the files that matter. */
static struct dbgfs_error *fold_gaps(struct manifest *manifest, size_t first, size_t found)
{
    const size_t count = manifest->missing.count - first;
    if (count <= FEW_SOURCES || count <= found)
        return NULL;
    struct dbgfs_error *summary =
        dbgfs_error_new(DBGFS_ABSENT, "%zu of its %zu source files, such as %s", count,
                        count + found, manifest->missing.items[first].path);
    for (; manifest->missing.count > first; manifest->missing.count--) {
        free(manifest->missing.items[manifest->missing.count - 1].path);
        free(manifest->missing.items[manifest->missing.count - 1].reason);
    }
    return summary;
}

static struct dbgfs_error *add_sources(struct packing *packing, const struct dbgfs_closure *closure,
                                       const struct dbgfs_module *module, size_t debuginfo)
{
    VECTOR_EACH(build, &packing->manifest.builds)
        if (build->debuginfo == debuginfo)
            return NULL;
    struct source_listing listing = {packing, {module->id, debuginfo, {0}}};
    const size_t first_gap = packing->manifest.missing.count;
    struct dbgfs_error *error = dbgfs_module_sources(packing->resolver, closure, module,
                                                     DBGFS_ANYWHERE, add_source, &listing);
    VECTOR_PUSH(&packing->manifest.builds, listing.build);
    if (!error)
        error = fold_gaps(&packing->manifest, first_gap, listing.build.sources.count);
    if (error && error->code == DBGFS_SYSTEM)
        return error;
    if (error)
        packing_add_gap(packing, ROLE_SOURCE, module->path, &module->id, error->message);
    dbgfs_error_free(error);
    return NULL;
}

static struct dbgfs_error *add_thread_db(struct packing *packing,
                                         const struct dbgfs_closure *closure,
                                         const struct dbgfs_module *libc)
{
    AUTO_FREE char *directory = path_parent(libc->path);
    AUTO_FREE char *path = path_join(directory, DBGFS_THREAD_DB);
    AUTO_BLOB struct dbgfs_blob *blob = NULL;
    if (libc->disk_path && !(libc->mapped && libc->mapped->deleted)) {
        int fd = -1;
        TRY(root_open(closure->root, path, &fd, NULL));
        TRY(dbgfs_blob_of_source(fd, &blob));
    } else {
        const struct dbgfs_key key = {
            .kind = DBGFS_KEY_MEMBER, .name = DBGFS_THREAD_DB, .beside = &libc->parts.items->file};
        TRY(dbgfs_get(packing->resolver, &key, DBGFS_ORIGINAL, NULL, &blob));
    }
    /* Whoever ran the process chose the directory, where the name may be a link to any file. */
    AUTO_PROGRAM struct dbgfs_program library = {0};
    TRY(dbgfs_program_read(blob->extent, &library));
    packing_add_blob(packing, blob, ROLE_THREAD_DB, path);
    return NULL;
}

static struct core_module module_as_recorded(const struct dbgfs_module *module)
{
    if (!module->mapped)
        return (struct core_module){
            .kind = module->kind, .path = path_absolute(module->path), .build_id = module->id};
    struct core_module named = *module->mapped;
    named.path = module->path;
    return core_module_copy(&named);
}

static struct dbgfs_error *add_module(struct packing *packing, const struct dbgfs_closure *closure,
                                      const struct dbgfs_module *module,
                                      struct recorded_module *recorded)
{
    size_t debuginfo = NO_MEMBER;
    VECTOR_EACH(part, &module->parts) {
        const size_t index = add_part(packing, module, part, recorded->module.path);
        if (part->kind == DBGFS_PART_EXECUTABLE)
            recorded->member = index;
        else if (part->kind == DBGFS_PART_DEBUGINFO)
            debuginfo = index;
    }
    recorded->match = recorded->member == NO_MEMBER ? MATCH_NONE : module->match;
    if (recorded->member != NO_MEMBER && dbgfs_module_is_libc(module))
        dbgfs_error_free(add_thread_db(packing, closure, module));
    return packing->skips_sources || debuginfo == NO_MEMBER
               ? NULL
               : add_sources(packing, closure, module, debuginfo);
}

struct dbgfs_error *packing_add_target(struct packing *packing, const struct dbgfs_closure *closure,
                                       const struct dbgfs_core *core, size_t first, size_t end)
{
    VECTOR_PUSH(&packing->manifest.targets, (struct recorded_target){.core = NO_MEMBER});
    struct recorded_target *target =
        &packing->manifest.targets.items[packing->manifest.targets.count - 1];
    if (core && core->blob) {
        const char *name = core->file.name;
        target->core =
            packing_add_blob(packing, core->blob, ROLE_CORE,
                             path_below(name, "/proc/self/fd") ? "core" : path_base(name));
    }
    for (size_t i = first; i < end; i++) {
        const struct dbgfs_module *module = &closure->modules.items[i];
        VECTOR_PUSH(&target->modules,
                    (struct recorded_module){module_as_recorded(module), MATCH_NONE, NO_MEMBER});
        TRY(add_module(packing, closure, module, &target->modules.items[i - first]));
    }
    return NULL;
}
