#include "closure/batch.h"

#include "base/path.h"
#include "format/core/libraries.h"
#include "format/core/root.h"
#include "format/sniff.h"

void dbgfs_closure_clear(struct dbgfs_closure *closure)
{
    VECTOR_EACH(module, &closure->modules) {
        free(module->path);
        free(module->disk_path);
        dbgfs_program_clear(&module->program);
        dbgfs_program_clear(&module->debug);
        VECTOR_EACH(part, &module->parts)
            part_clear(part);
        free(module->parts.items);
    }
    free(closure->modules.items);
    dbgfs_cores_clear(&closure->cores);
    texts_clear(&closure->problems);
    VECTOR_EACH(fd, &closure->descriptors)
        close(*fd);
    free(closure->descriptors.items);
    *closure = (struct dbgfs_closure){0};
}

const struct dbgfs_part *dbgfs_module_part(const struct dbgfs_module *module,
                                           enum dbgfs_part_kind kind)
{
    VECTOR_EACH(part, &module->parts)
        if (part->kind == kind)
            return part;
    return NULL;
}

bool dbgfs_module_is_libc(const struct dbgfs_module *module)
{
    const char *name = path_base(module->path);
    return text_after(name, "libc.so.") || text_after(name, "libc-2.");
}

static struct batch batch_start(struct dbgfs_resolver *resolver, struct dbgfs_closure *closure)
{
    return (struct batch){
        .resolver = resolver, .closure = closure, .first = closure->modules.count};
}

static struct dbgfs_error *batch_finish(struct batch *batch)
{
    TRY(batch_run(batch, match_on_disk));
    TRY(batch_run(batch, match_interpreter));
    TRY(batch_run(batch, match_in_sources));
    return batch_seek_debug_files(batch);
}

static struct dbgfs_module *add_module(struct dbgfs_closure *closure, enum module_kind kind,
                                       const struct dbgfs_id *id, const char *path)
{
    struct dbgfs_module module = {.path = path ? text_copy(path) : NULL, .id = *id, .kind = kind};
    if (kind != MODULE_VDSO)
        part_add(&module, DBGFS_PART_EXECUTABLE, id, path);
    VECTOR_PUSH(&closure->modules, module);
    return &closure->modules.items[closure->modules.count - 1];
}

static struct dbgfs_error *add_file(struct dbgfs_closure *closure, enum module_kind kind,
                                    const char *root, const char *path)
{
    AUTO_CLOSE int fd = -1;
    char *disk_path = NULL;
    TRY(root_locate(root, path, &fd, &disk_path));
    struct dbgfs_module *module = add_module(closure, kind, &(struct dbgfs_id){0}, path);
    module->disk_path = disk_path;
    module->match = kind == MODULE_PROGRAM ? MATCH_NAMED : MATCH_PATH;
    return NULL;
}

struct dbgfs_error *dbgfs_closure_add_programs(struct dbgfs_resolver *resolver,
                                               const struct texts *paths,
                                               struct dbgfs_closure *closure)
{
    AUTO_BATCH struct batch batch = batch_start(resolver, closure);
    VECTOR_EACH(path, paths)
        TRY(add_file(closure, MODULE_PROGRAM, NULL, *path));
    return batch_finish(&batch);
}

struct dbgfs_error *dbgfs_closure_add_program(struct dbgfs_resolver *resolver, const char *path,
                                              struct dbgfs_closure *closure)
{
    AUTO_TEXTS struct texts paths = {0};
    texts_add(&paths, path);
    return dbgfs_closure_add_programs(resolver, &paths, closure);
}

void dbgfs_closure_add_id(struct dbgfs_resolver *resolver, const struct dbgfs_id *id,
                          const char *path, struct dbgfs_closure *closure)
{
    AUTO_BATCH struct batch batch = batch_start(resolver, closure);
    add_module(closure, MODULE_PROGRAM, id, path);
    dbgfs_error_free(batch_finish(&batch)); /* Only files on disk make it fail. */
}

struct dbgfs_error *dbgfs_closure_add_core(struct dbgfs_resolver *resolver,
                                           const struct dbgfs_core *core,
                                           struct dbgfs_closure *closure)
{
    AUTO_BATCH struct batch batch = batch_start(resolver, closure);
    batch.core = core;
    if (core->blob && dbgfs_failed(elf_open(core->blob->extent, &batch.core_elf)))
        batch.core_elf.type = ET_NONE;
    VECTOR_EACH(problem, &core->contents.problems)
        texts_add(&closure->problems, *problem);
    VECTOR_EACH(mapped, &core->contents.modules)
        add_module(closure, mapped->kind, &mapped->build_id, mapped->path)->mapped = mapped;
    return batch_finish(&batch);
}

/* The program's path under the root, which is how the dynamic linker's search knows it. */
static char *path_under_root(const char *root, const char *path)
{
    AUTO_FREE char *real_root = root ? realpath(root, NULL) : NULL;
    AUTO_FREE char *real = realpath(path, NULL);
    const char *below = real_root && real ? path_below(real, real_root) : NULL;
    return below ? path_join("/", below) : text_copy(path);
}

static struct dbgfs_error *add_libraries(struct dbgfs_closure *closure, const char *path)
{
    const struct library_search search = {closure->root,
                                          closure->root ? NULL : getenv("LD_LIBRARY_PATH")};
    AUTO_FREE char *program = path_under_root(closure->root, path);
    AUTO_LIBRARIES struct libraries libraries = {0};
    TRY(libraries_find(program, &search, &libraries));
    VECTOR_EACH(library, &libraries) {
        if (library->path)
            TRY(add_file(closure, MODULE_LIBRARY, closure->root, library->path));
        else
            VECTOR_PUSH(&closure->problems, text_format("%s needs %s, which is not on this machine",
                                                        library->needed_by, library->name));
    }
    return NULL;
}

/* False too for what cannot be read, so that the attempt to read it as a program says why. */
static bool may_hold_cores(const char *path)
{
    AUTO_CLOSE int fd = -1;
    struct extent file;
    struct sniffed sniffed;
    return strstr(path, "://") ||
           (!dbgfs_failed(root_open(NULL, path, &fd, NULL)) &&
            !dbgfs_failed(extent_of_file(fd, &file)) &&
            !dbgfs_failed(sniff_extent(file, &sniffed)) &&
            (sniffed.content == CONTENT_CORE || content_is_container(sniffed.content)));
}

struct dbgfs_error *dbgfs_closure_add_path(struct dbgfs_resolver *resolver, const char *path,
                                           struct dbgfs_closure *closure)
{
    if (may_hold_cores(path)) {
        const size_t first = closure->cores.count;
        TRY(dbgfs_cores_open(resolver, path, &closure->cores));
        for (size_t i = first; i < closure->cores.count; i++)
            TRY(dbgfs_closure_add_core(resolver, &closure->cores.items[i], closure));
        return NULL;
    }
    AUTO_BATCH struct batch batch = batch_start(resolver, closure);
    TRY(add_file(closure, MODULE_PROGRAM, NULL, path));
    if (!closure->skips_libraries)
        TRY(add_libraries(closure, path));
    return batch_finish(&batch);
}
