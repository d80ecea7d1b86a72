#include "export/names.h"

#include "area.h"
#include "areas/sources.h"
#include "base/path.h"
#include "base/tree.h"
#include "store/labels.h"

void names_add(struct names *names, char *path, char *target)
{
    VECTOR_PUSH(names, (struct name){path_confine(path), NULL});
    names->items[names->count - 1].target = target;
    free(path);
}

static void name_clear(struct name *name)
{
    free(name->path);
    free(name->target);
}

void names_clear(struct names *names)
{
    VECTOR_EACH(name, names)
        name_clear(name);
    free(names->items);
    *names = (struct names){0};
}

static char *by_id(const struct dbgfs_id *id, const char *suffix)
{
    const struct dbgfs_id_text text = dbgfs_id_format(id);
    return text_format("%s/%.2s/%s%s", build_id_area.name, text.hex, text.hex + 2, suffix);
}

static char *by_key(const struct dbgfs_file *file, const char *name)
{
    return text_format("%s/%s/%s", files_area.name, digest_format(&file->key).hex, name);
}

/* Beside the debug file's ready form. */
static char *beside(const struct dbgfs_file *debug, const char *name)
{
    return debug->id.size == 0
               ? by_key(debug, name)
               : text_format("%s/%s/%s", builds_area.name, dbgfs_id_format(&debug->id).hex, name);
}

char *names_source_directory(const struct dbgfs_file *debug)
{
    return beside(debug, debug->id.size == 0 ? FILE_SOURCES : "source");
}

static char *unit_name(const struct dbgfs_id *id)
{
    return text_format("%s.dwo", dbgfs_id_format(id).hex);
}

/* Clients mirror the program's directory, some with its links resolved. */
static void add_mirrored(struct names *names, const struct dbgfs_module *module, const char *name,
                         const char *target)
{
    AUTO_FREE char *given = path_absolute(module->path);
    AUTO_FREE char *real = module->disk_path ? realpath(module->disk_path, NULL) : NULL;
    const char *const paths[] = {given, real};
    for (size_t i = 0; i < COUNT_OF(paths) && paths[i]; i++) {
        AUTO_FREE char *directory = path_parent(paths[i]);
        names_add(names, text_format("%s/%s", directory, name), text_copy(target));
    }
}

static void add_debuglink(struct names *names, const struct dbgfs_module *module,
                          const struct dbgfs_file *debug)
{
    const char *link = path_base(module->program.debuglink);
    AUTO_FREE char *ready = by_key(debug, READY_DEBUG);
    add_mirrored(names, module, link, ready);
    names_add(names, text_format(".debug/%s", link), text_copy(ready));
    /* For llvm-symbolizer. gdb would take it only if it were named after the program. */
    AUTO_FREE char *package_name = text_format("%s.dwp", link);
    AUTO_FREE char *package = by_key(debug, "dwp");
    if (debug->roles & DBGFS_HAS_SKELETONS && !text_equal(link, path_base(module->path)))
        add_mirrored(names, module, package_name, package);
}

static void add_supplement(struct names *names, const struct dbgfs_part *part)
{
    const char *installed = install_path(part->name);
    if (part->file.id.size > 0)
        names_add(names, by_id(&part->file.id, ".debug"), NULL);
    if (installed && *installed)
        names_add(names, text_copy(installed), by_key(&part->file, READY_DEBUG));
}

static void add_unit(struct names *names, const struct dbgfs_module *module,
                     const struct dbgfs_file *debug, const struct dbgfs_part *part)
{
    AUTO_FREE char *name = unit_name(&part->id);
    AUTO_FREE char *unit = path_join(units_area.name, name);
    names_add(names, text_copy(name), text_copy(unit));
    names_add(names, beside(debug, name), text_copy(unit));
    /* Any other name from a skeleton could pass for a package or a script. */
    if (!text_ends_with(part->name, ".dwo") && !text_ends_with(part->name, ".o"))
        return;
    AUTO_FREE char *own_name = path_confine(part->name);
    if (module->program.has_dwarf)
        names_add(names, text_copy(own_name), text_copy(unit));
    /* A ready form that dwz parts were merged into keeps its units' names. */
    if (debug->link || debug->roles & DBGFS_HAS_PARTIALS)
        names_add(names, beside(debug, own_name), text_copy(unit));
}

/* For a program that holds its skeletons: lldb looks in ".debug", where gdb does not. */
static void add_own_package(struct names *names, const struct dbgfs_module *module,
                            const struct dbgfs_file *debug, bool are_reachable, struct texts *gaps)
{
    AUTO_FREE char *name = text_format("%s.dwp", path_base(module->path));
    AUTO_FREE char *package = by_key(debug, "dwp");
    names_add(names, path_join(".debug", name), text_copy(package));
    if (are_reachable)
        return;
    VECTOR_EACH(skeleton, &module->program.skeletons) {
        if (skeleton->version < 5)
            continue;
        VECTOR_PUSH(gaps, text_format("%s: gdb may miss split units, whose names are absolute, "
                                      "climb or repeat; have it read a stripped copy",
                                      module->path));
        return;
    }
    add_mirrored(names, module, name, package);
    names_add(names, text_copy(name), text_copy(package));
}

static void add_module(struct names *names, const struct dbgfs_module *module, bool are_reachable,
                       struct texts *gaps)
{
    if (module->mapped && module->id.size > 0 && module->parts.count > 0)
        names_add(names, by_id(&module->id, ""), NULL);
    const struct dbgfs_part *found = dbgfs_module_part(module, DBGFS_PART_DEBUGINFO);
    if (!found || !found->is_found)
        return;
    const struct dbgfs_file *debug = &found->file;
    if (module->id.size > 0 && dbgfs_id_equal(&module->id, &debug->id)) {
        names_add(names, by_id(&module->id, ".debug"), NULL);
        if (debug->roles & DBGFS_HAS_SKELETONS)
            names_add(names, by_id(&module->id, ".debug.dwp"), by_key(debug, "dwp"));
    } else if (module->program.debuglink && !module->program.has_dwarf) {
        add_debuglink(names, module, debug);
    }
    VECTOR_EACH(part, &module->parts) {
        if (part->is_found && part->kind == DBGFS_PART_SUPPLEMENT)
            add_supplement(names, part);
        else if (part->is_found && part->kind == DBGFS_PART_UNIT)
            add_unit(names, module, debug, part);
    }
    if (module->program.skeletons.count > 0)
        add_own_package(names, module, debug, are_reachable || module->mapped, gaps);
}

static int by_path(const void *a, const void *b)
{
    const struct name *x = a;
    const struct name *y = b;
    return strcmp(x->path, y->path) ?: strcmp(x->target ?: "", y->target ?: "");
}

/* Clients check a unit or a debug file, but a wrong package hides the right units. */
static void drop_repeats(struct names *names)
{
    VECTOR_SORT(names, by_path);
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < names->count; first = end) {
        const struct name name = names->items[first];
        bool is_ambiguous = false;
        for (end++; end < names->count && text_equal(names->items[end].path, name.path); end++) {
            is_ambiguous |= by_path(&name, &names->items[end]) != 0;
            name_clear(&names->items[end]);
        }
        if (is_ambiguous && text_ends_with(name.path, ".dwp"))
            name_clear(&names->items[first]);
        else
            names->items[kept++] = name;
    }
    names->count = kept;
}

void names_of_closure(const struct dbgfs_closure *closure, struct names *names, struct texts *gaps)
{
    /* The units of all the programs share the top of the tree. */
    AUTO_VECTOR struct skeletons all = {0};
    VECTOR_EACH(module, &closure->modules)
        VECTOR_EACH(skeleton, &module->program.skeletons)
            VECTOR_PUSH(&all, *skeleton);
    const bool are_reachable = dbgfs_units_are_reachable(&all);
    VECTOR_EACH(module, &closure->modules)
        add_module(names, module, are_reachable, gaps);
    drop_repeats(names);
}
