/* Seeking a module's debug file, and the files that its DWARF names. */
#include "closure/batch.h"

#include "base/path.h"

static void add_beside(struct batch *batch, const char *file, const char *name)
{
    AUTO_FREE char *directory = path_parent(file);
    AUTO_FREE char *path = path_join(directory, name);
    batch_add_disk_file(batch, path);
}

/* Beside the module's file, or where that was before it was deleted or moved. */
static void add_beside_module(struct batch *batch, const struct dbgfs_module *module,
                              const char *name)
{
    AUTO_FREE char *real = realpath(module->disk_path, NULL);
    if (real && !batch->closure->root)
        add_beside(batch, real, name);
    AUTO_FREE char *directory = path_parent(module->path);
    AUTO_FREE char *path = path_join(directory, name);
    batch_add_nearby(batch, path);
}

/* Another root has a debug directory of its own. */
static void add_by_id_under_root(struct batch *batch, const struct dbgfs_id *id)
{
    if (!batch->closure->root || id->size == 0)
        return;
    const struct dbgfs_id_text text = dbgfs_id_format(id);
    AUTO_FREE char *path =
        text_format(DBGFS_SYSTEM_DIRECTORY "/.build-id/%.2s/%s.debug", text.hex, text.hex + 2);
    batch_add_nearby(batch, path);
}

static struct dbgfs_error *add_debug_neighbours(struct batch *batch, struct dbgfs_module *module)
{
    const char *debuglink = module->program.debuglink;
    add_by_id_under_root(batch, &module->id);
    if (!module->disk_path || !debuglink)
        return NULL;
    AUTO_FREE char *hidden = path_join(".debug", debuglink);
    add_beside_module(batch, module, debuglink);
    add_beside_module(batch, module, hidden);
    if (batch->closure->root) {
        AUTO_FREE char *directory = path_parent(module->path);
        AUTO_FREE char *path = text_format(DBGFS_SYSTEM_DIRECTORY "/%s/%s", directory, debuglink);
        batch_add_nearby(batch, path);
    }
    return NULL;
}

static void add_dwarf_neighbours(struct batch *batch, const struct dbgfs_module *module,
                                 const struct dbgfs_file *debug)
{
    if (debug->link && *debug->link == '/')
        batch_add_nearby(batch, debug->link);
    else if (debug->link && dbgfs_file_is_root(debug))
        add_beside(batch, debug->root_path, debug->link);
    add_by_id_under_root(batch, &debug->supplement);
    VECTOR_EACH(skeleton, &module->debug.skeletons) {
        AUTO_FREE char *path = dbgfs_unit_path(skeleton);
        batch_add_nearby(batch, path);
        add_beside_module(batch, module, skeleton->name);
    }
    AUTO_FREE char *package = text_format("%s.dwp", path_base(module->path));
    add_beside_module(batch, module, package);
}

static struct dbgfs_error *seek_debuginfo(struct batch *batch, struct dbgfs_module *module)
{
    const bool is_thorough = batch->closure->is_thorough;
    const struct dbgfs_program *program = &module->program;
    if (!module->parts.items->is_found && module->id.size == 0)
        return NULL;
    struct dbgfs_part *part =
        part_add(module, DBGFS_PART_DEBUGINFO, &module->id, program->debuglink);
    /* Debuggers take the program's own DWARF before any other. */
    part->is_found = program->has_dwarf && (module->disk_path || module->mapped);
    if (part->is_found)
        part->file = dbgfs_file_copy(&module->parts.items->file);
    struct dbgfs_key key = {DBGFS_KEY_DEBUGINFO, module->id, program->debuglink, program->crc,
                            NULL};
    if (module->id.size > 0)
        part_seek(batch->resolver, &key, is_thorough, part);
    key.kind = DBGFS_KEY_DEBUGLINK;
    if (program->debuglink)
        part_seek(batch->resolver, &key, is_thorough, part);
    if (!part->is_found && is_thorough && module->path) {
        AUTO_FREE char *usual = text_format("%s.debug", path_base(module->path));
        part_note_namesakes(batch->resolver, usual, part);
    }
    if (module->disk_path || module->mapped)
        part_forget(part, &module->parts.items->file);
    /* The catalog shows whether there is anything more to read in it. */
    if (!part->is_found || (!part->file.link && !(part->file.roles & DBGFS_HAS_SKELETONS)))
        return NULL;
    dbgfs_error_free(dbgfs_program_of(batch->resolver, &part->file, &module->debug));
    if (module->disk_path)
        add_dwarf_neighbours(batch, module, &part->file);
    return NULL;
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

static struct dbgfs_error *seek_dwarf_parts(struct batch *batch, struct dbgfs_module *module)
{
    const struct dbgfs_part *found = dbgfs_module_part(module, DBGFS_PART_DEBUGINFO);
    if (found && found->is_found && found->file.link) {
        AUTO_FILE struct dbgfs_file debug = dbgfs_file_copy(&found->file);
        struct dbgfs_part *part =
            part_add(module, DBGFS_PART_SUPPLEMENT, &debug.supplement, debug.link);
        part->is_found = !dbgfs_failed(dbgfs_find_supplement(batch->resolver, &debug, &part->file));
        const struct dbgfs_key key = {DBGFS_KEY_SUPPLEMENT, debug.supplement, debug.link, 0, NULL};
        part_seek(batch->resolver, &key, batch->closure->is_thorough, part);
    }
    seek_units(batch->resolver, batch->closure->is_thorough, module);
    return NULL;
}

struct dbgfs_error *batch_seek_debug_files(struct batch *batch)
{
    TRY(batch_run(batch, add_debug_neighbours));
    TRY(batch_run(batch, seek_debuginfo));
    return batch_run(batch, seek_dwarf_parts);
}
