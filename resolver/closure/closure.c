#include "closure/part.h"

#include "base/path.h"

void dbgfs_closure_clear(struct dbgfs_closure *closure)
{
    VECTOR_EACH(module, &closure->modules) {
        free(module->path);
        dbgfs_program_clear(&module->program);
        dbgfs_program_clear(&module->debug);
        VECTOR_EACH(part, &module->parts)
            part_clear(part);
        free(module->parts.items);
    }
    free(closure->modules.items);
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

static void add_beside(struct texts *paths, const char *file, const char *name)
{
    AUTO_FREE char *directory = path_parent(file);
    VECTOR_PUSH(paths, path_join(directory, name));
}

static const struct dbgfs_part *seek_debuginfo(struct dbgfs_resolver *resolver, bool is_thorough,
                                               struct dbgfs_module *module)
{
    const struct dbgfs_program *program = &module->program;
    struct dbgfs_part *part =
        part_add(module, DBGFS_PART_DEBUGINFO, &module->id, program->debuglink);
    /* Debuggers take the program's own DWARF before any other. */
    if (program->has_dwarf && module->is_on_disk)
        part->is_found = !dbgfs_failed(dbgfs_identify(resolver, module->path, &part->file));
    struct dbgfs_key key = {DBGFS_KEY_DEBUGINFO, module->id, program->debuglink, program->crc,
                            NULL};
    if (module->id.size > 0)
        part_seek(resolver, &key, is_thorough, part);
    key.kind = DBGFS_KEY_DEBUGLINK;
    if (program->debuglink)
        part_seek(resolver, &key, is_thorough, part);
    if (!part->is_found && is_thorough && module->path) {
        AUTO_FREE char *usual = text_format("%s.debug", path_base(module->path));
        part_note_namesakes(resolver, usual, part);
    }
    return part;
}

static void seek_units(struct dbgfs_resolver *resolver, bool is_thorough,
                       struct dbgfs_module *module)
{
    AUTO_FREE char *package = text_format("%s.dwp", module->path ? path_base(module->path) : "");
    VECTOR_EACH(skeleton, &module->debug.skeletons) {
        const struct dbgfs_key key = {
            .kind = DBGFS_KEY_UNIT, .id = dbgfs_unit_id(skeleton), .name = skeleton->name};
        struct dbgfs_part *part = part_add(module, DBGFS_PART_UNIT, &key.id, skeleton->name);
        part_seek(resolver, &key, is_thorough, part);
        if (!part->is_found && is_thorough) {
            part_note_namesakes(resolver, skeleton->name, part);
            part_note_namesakes(resolver, package, part);
        }
    }
}

static void add_dwarf_neighbours(struct dbgfs_resolver *resolver, const struct dbgfs_module *module,
                                 const struct dbgfs_file *debug)
{
    AUTO_TEXTS struct texts paths = {0};
    if (module->debug.supplement.name && dbgfs_file_is_root(debug))
        add_beside(&paths, debug->root_path, module->debug.supplement.name);
    VECTOR_EACH(skeleton, &module->debug.skeletons) {
        VECTOR_PUSH(&paths, dbgfs_unit_path(skeleton));
        add_beside(&paths, module->path, skeleton->name);
    }
    VECTOR_PUSH(&paths, text_format("%s.dwp", module->path));
    dbgfs_add_nearby(resolver, &paths);
}

static void complete(struct dbgfs_resolver *resolver, bool is_thorough, struct dbgfs_module *module)
{
    const struct dbgfs_part *found = seek_debuginfo(resolver, is_thorough, module);
    AUTO_FILE struct dbgfs_file debug = dbgfs_file_copy(&found->file);
    /* The catalog shows whether there is anything more to read in it. */
    if (!found->is_found || (!debug.link && !(debug.roles & DBGFS_HAS_SKELETONS)))
        return;
    dbgfs_error_free(dbgfs_program_of(resolver, &debug, &module->debug));
    if (module->is_on_disk)
        add_dwarf_neighbours(resolver, module, &debug);
    if (debug.link) {
        struct dbgfs_part *part =
            part_add(module, DBGFS_PART_SUPPLEMENT, &debug.supplement, debug.link);
        part->is_found = !dbgfs_failed(dbgfs_find_supplement(resolver, &debug, &part->file));
        const struct dbgfs_key key = {DBGFS_KEY_SUPPLEMENT, debug.supplement, debug.link, 0, NULL};
        part_seek(resolver, &key, is_thorough, part);
    }
    seek_units(resolver, is_thorough, module);
}

static struct dbgfs_module *add_module(struct dbgfs_closure *closure, const struct dbgfs_id *id,
                                       const char *path)
{
    VECTOR_PUSH(&closure->modules,
                (struct dbgfs_module){.path = path ? text_copy(path) : NULL, .id = *id});
    return &closure->modules.items[closure->modules.count - 1];
}

struct dbgfs_error *dbgfs_closure_add_program(struct dbgfs_resolver *resolver, const char *path,
                                              struct dbgfs_closure *closure)
{
    AUTO_PROGRAM struct dbgfs_program program = {0};
    TRY(dbgfs_program_load(path, &program));
    struct dbgfs_module *module = add_module(closure, &program.id, path);
    module->is_on_disk = true;
    module->program = TAKE(program);

    AUTO_TEXTS struct texts paths = {0};
    AUTO_FREE char *real = realpath(path, NULL);
    if (module->program.debuglink && real) {
        AUTO_FREE char *hidden = path_join(".debug", module->program.debuglink);
        add_beside(&paths, real, module->program.debuglink);
        add_beside(&paths, real, hidden);
    }
    dbgfs_add_nearby(resolver, &paths);
    complete(resolver, closure->is_thorough, module);
    return NULL;
}

void dbgfs_closure_add_id(struct dbgfs_resolver *resolver, const struct dbgfs_id *id,
                          const char *path, struct dbgfs_closure *closure)
{
    struct dbgfs_module *module = add_module(closure, id, path);
    struct dbgfs_part *part = part_add(module, DBGFS_PART_EXECUTABLE, id, path);
    part_seek(resolver, &(struct dbgfs_key){.kind = DBGFS_KEY_EXECUTABLE, .id = *id},
              closure->is_thorough, part);
    if (part->is_found)
        dbgfs_error_free(dbgfs_program_of(resolver, &part->file, &module->program));
    complete(resolver, closure->is_thorough, module);
}
