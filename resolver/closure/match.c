/* Choosing a module's own file. */
#include "closure/batch.h"

#include "base/path.h"
#include "base/tree.h"
#include "dbgfs/remote.h"
#include "format/core/dynamic.h"
#include "format/core/root.h"
#include "format/elf_note.h"
#include "recording/snapshot.h"

/* Why the file is not the module's, or NULL. `match` stays MATCH_NONE if nothing proves it. */
static struct dbgfs_error *compare(const struct batch *batch, const struct dbgfs_module *module,
                                   struct extent file, enum module_match *match)
{
    AUTO_ELF struct elf elf = {0};
    TRY(elf_open(file, &elf));
    struct dbgfs_id id = {0};
    TRY(elf_build_id(&elf, &id));
    if (module->id.size > 0) {
        if (!dbgfs_id_equal(&id, &module->id))
            return dbgfs_error_new(DBGFS_ABSENT, "it is another build, with %s%s",
                                   id.size ? "ID " : "no ID", dbgfs_id_format(&id).hex);
        *match = MATCH_BUILD_ID;
        return NULL;
    }
    enum page_match pages = PAGES_NOT_DUMPED;
    if (batch->core_elf.type == ET_CORE)
        TRY(core_match_pages(&batch->core_elf, module->mapped, &elf, &pages));
    if (pages == PAGES_DIFFER)
        return dbgfs_error_new(DBGFS_ABSENT, "it differs from what the core holds of the module");
    *match = pages == PAGES_MATCH ? MATCH_PAGES : MATCH_NONE;
    return NULL;
}

static struct dbgfs_error *compare_open(const struct batch *batch,
                                        const struct dbgfs_module *module, int fd,
                                        enum module_match *match)
{
    struct extent file;
    TRY(extent_of_file(fd, &file));
    return compare(batch, module, file, match);
}

static struct dbgfs_error *unproven(void)
{
    return dbgfs_error_new(DBGFS_ABSENT, "the core holds nothing to compare it with; "
                                         "--exe or --root takes it on your word");
}

/* A core often holds only a file's first page, which a small change leaves as it was. */
static bool may_be_rebuilt(const struct batch *batch, int fd)
{
    struct stat file;
    struct stat core;
    return fstat(fd, &file) == 0 && stat(batch->core->file.root_path, &core) == 0 &&
           file.st_mtime > core.st_mtime;
}

static struct dbgfs_error *judge_at_path(const struct batch *batch,
                                         const struct dbgfs_module *module, int fd,
                                         enum module_match *match)
{
    TRY(compare_open(batch, module, fd, match));
    if (*match != MATCH_BUILD_ID && module->mapped->deleted)
        return dbgfs_error_new(DBGFS_ABSENT, "it has no build ID, and the file at this path was "
                                             "replaced while the process ran");
    if (*match == MATCH_NONE && !batch->closure->root)
        return unproven();
    if (*match == MATCH_PAGES && !batch->closure->root && may_be_rebuilt(batch, fd))
        return dbgfs_error_new(DBGFS_ABSENT, "it has no build ID, and is newer than the process; "
                                             "--exe or --root takes it on your word");
    *match = *match ? *match : MATCH_PATH;
    return NULL;
}

/* Takes over `objection`. */
static void pass_over(struct dbgfs_module *module, const char *origin,
                      struct dbgfs_error *objection)
{
    VECTOR_PUSH(&module->parts.items->rejected,
                (struct dbgfs_candidate){{.origin = text_copy(origin)}, TAKE(objection->message)});
    dbgfs_error_free(objection);
}

static void try_path(struct batch *batch, struct dbgfs_module *module, const char *path)
{
    AUTO_CLOSE int fd = -1;
    AUTO_FREE char *disk_path = NULL;
    if (module->disk_path || dbgfs_failed(root_locate(batch->closure->root, path, &fd, &disk_path)))
        return;
    enum module_match match = MATCH_NONE;
    struct dbgfs_error *objection = judge_at_path(batch, module, fd, &match);
    if (objection) {
        pass_over(module, disk_path, objection);
        return;
    }
    module->match = match;
    module->disk_path = TAKE(disk_path);
}

/* The file that a live process has mapped may have no path, so it stays open. */
static void try_mapped(struct batch *batch, struct dbgfs_module *module)
{
    AUTO_CLOSE int fd = -1;
    enum module_match match = MATCH_NONE;
    if (module->disk_path || !batch->closure->process ||
        dbgfs_failed(snapshot_open_module(batch->closure->process, module->mapped, &fd)) ||
        dbgfs_failed(compare_open(batch, module, fd, &match)))
        return;
    module->match = match ? match : MATCH_PATH;
    module->disk_path = descriptor_link(fd, "");
    LOCK(&batch->lock);
    VECTOR_PUSH(&batch->closure->descriptors, file_take(&fd));
}

static struct dbgfs_error *take_named(struct batch *batch, struct dbgfs_module *module)
{
    const char *path = batch->closure->executable;
    AUTO_CLOSE int fd = -1;
    TRY(root_open(NULL, path, &fd, NULL));
    TRY(dbgfs_error_wrap(compare_open(batch, module, fd, &module->match),
                         "%s is not the core's program", path));
    module->match = module->id.size > 0 ? MATCH_BUILD_ID : MATCH_NAMED;
    module->disk_path = text_copy(path);
    return NULL;
}

static const struct recorded_module *recorded_as(const struct batch *batch,
                                                 const struct dbgfs_module *module)
{
    const struct dbgfs_core *core = batch->core;
    if (!core || !core->recorded)
        return NULL;
    return &core->recorded->modules.items[module->mapped - core->contents.modules.items];
}

static void take_recorded(struct batch *batch, struct dbgfs_module *module)
{
    const struct recorded_module *recorded = recorded_as(batch, module);
    if (!recorded || recorded->member == NO_MEMBER)
        return;
    struct dbgfs_part *part = module->parts.items;
    struct dbgfs_error *error =
        dbgfs_recorded_file(batch->resolver, batch->core, recorded->member, &part->file);
    if (!error && module->id.size > 0 && !dbgfs_id_equal(&module->id, &part->file.id))
        error = dbgfs_error_new(DBGFS_CORRUPT, "%s is another build", part->file.origin);
    if (error) {
        dbgfs_file_clear(&part->file);
        pass_over(module, batch->core->container_file.origin, error);
        return;
    }
    part->is_found = true;
    module->match = recorded->match;
}

static struct dbgfs_error *load_from_disk(struct batch *batch, struct dbgfs_module *module)
{
    if (!module->disk_path)
        return NULL;
    dbgfs_program_clear(&module->program);
    TRY(dbgfs_program_load(module->disk_path, &module->program));
    dbgfs_expect_units(batch->resolver, &module->program);
    module->id = module->program.id;
    batch_add_disk_file(batch, module->disk_path);
    return NULL;
}

struct dbgfs_error *match_on_disk(struct batch *batch, struct dbgfs_module *module)
{
    const struct core_module *mapped = module->mapped;
    if (mapped && module->kind == MODULE_PROGRAM && batch->closure->executable)
        TRY(take_named(batch, module));
    else if (mapped)
        take_recorded(batch, module);
    if (mapped && !module->disk_path && !module->parts.items->is_found) {
        if (mapped->deleted)
            try_mapped(batch, module);
        try_path(batch, module, mapped->path);
        VECTOR_EACH(name, &mapped->names)
            if (module->parts.items->rejected.count == 0)
                try_path(batch, module, *name);
        try_mapped(batch, module);
    }
    return load_from_disk(batch, module);
}

static struct dbgfs_error *read_dynamic(const char *path, struct dynamic *dynamic)
{
    AUTO_CLOSE int fd = -1;
    TRY(root_open(NULL, path, &fd, NULL));
    struct extent file;
    TRY(extent_of_file(fd, &file));
    AUTO_ELF struct elf elf = {0};
    TRY(elf_open_segments(file, &elf));
    return dynamic_read(&elf, dynamic);
}

/* The dynamic linker's name is in the program's first page, which qemu-user does not dump. */
struct dbgfs_error *match_interpreter(struct batch *batch, struct dbgfs_module *module)
{
    if (!module->mapped || *module->path || module->kind != MODULE_LIBRARY ||
        !module->mapped->dynamic)
        return NULL;
    AUTO_DYNAMIC struct dynamic dynamic = {0};
    for (size_t i = batch->first; i < batch->closure->modules.count; i++) {
        const struct dbgfs_module *other = &batch->closure->modules.items[i];
        if (other->kind == MODULE_PROGRAM && other->disk_path && !dynamic.interpreter)
            TRY(read_dynamic(other->disk_path, &dynamic));
    }
    if (dynamic.interpreter)
        try_path(batch, module, dynamic.interpreter);
    if (!dynamic.interpreter || !module->disk_path)
        return NULL;
    free(module->path);
    module->path = TAKE(dynamic.interpreter);
    return load_from_disk(batch, module);
}

static struct dbgfs_error *judge_namesake(struct batch *batch, const struct dbgfs_module *module,
                                          const struct dbgfs_file *file)
{
    AUTO_BLOB struct dbgfs_blob *blob = NULL;
    TRY(dbgfs_open(batch->resolver, file, DBGFS_ORIGINAL, &blob));
    enum module_match match = MATCH_NONE;
    TRY(compare(batch, module, blob->extent, &match));
    return match == MATCH_PAGES ? NULL : unproven();
}

/* For want of an ID, the files of its name are compared with its pages. */
static void seek_by_pages(struct batch *batch, struct dbgfs_module *module)
{
    struct dbgfs_part *part = module->parts.items;
    const struct dbgfs_key key = {.kind = DBGFS_KEY_MEMBER, .name = path_base(module->path)};
    AUTO_CANDIDATES struct dbgfs_candidates candidates = {0};
    if (*key.name)
        dbgfs_error_free(dbgfs_find_all(batch->resolver, &key, &candidates));
    VECTOR_EACH(candidate, &candidates) {
        if (part->is_found || candidate->objection || !(candidate->file.roles & DBGFS_EXECUTABLE))
            continue;
        struct dbgfs_error *objection = judge_namesake(batch, module, &candidate->file);
        if (objection) {
            pass_over(module, candidate->file.origin, objection);
            continue;
        }
        part->file = TAKE(candidate->file);
        part->is_found = true;
        module->match = MATCH_PAGES;
    }
}

struct dbgfs_error *match_in_sources(struct batch *batch, struct dbgfs_module *module)
{
    struct dbgfs_part *part = module->parts.items;
    if (module->disk_path) {
        struct stat status;
        if (stat(module->disk_path, &status) != 0)
            return dbgfs_error_errno("%s", module->disk_path);
        const struct digest version = dbgfs_file_version(&status);
        TRY(dbgfs_error_wrap(dbgfs_recall(batch->resolver, &version, &part->file), "%s",
                             module->disk_path));
        part->is_found = true;
        return NULL;
    }
    if (!part->is_found && module->id.size > 0) {
        const struct dbgfs_key key = {.kind = DBGFS_KEY_EXECUTABLE, .id = module->id};
        part_seek(batch->resolver, &key, batch->closure->is_thorough, part);
        module->match = part->is_found ? MATCH_BUILD_ID : MATCH_NONE;
    } else if (!part->is_found && module->mapped) {
        seek_by_pages(batch, module);
    }
    if (part->is_found)
        dbgfs_error_free(dbgfs_program_of(batch->resolver, &part->file, &module->program));
    if (module->id.size == 0)
        module->id = module->program.id;
    return NULL;
}
