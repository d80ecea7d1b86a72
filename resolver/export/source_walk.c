#include "export/source_walk.h"

#include "base/parallel.h"

#include <sys/param.h>

enum {
    WIDTH = 16,
    BUILDS_AT_ONCE = 128, /* A kernel's modules name a million files between them. */
};

struct listed {
    struct dbgfs_sourcecode *code;
    atomic_bool
        has_failed; /* Only its first failure is told, since a dead server fails them all. */
};

struct item {
    struct listed *build;
    const struct dbgfs_source_file *file;
};

struct stretch {
    const struct source_walk *walk;
    size_t first;
    struct listed builds[BUILDS_AT_ONCE];
    VECTOR(struct item) items;
};

static void stretch_clear(struct stretch *stretch)
{
    for (size_t i = 0; i < BUILDS_AT_ONCE; i++)
        if (stretch->builds[i].code)
            dbgfs_sourcecode_release(stretch->builds[i].code);
    free(stretch->items.items);
}

static struct dbgfs_error *list(void *context, size_t index)
{
    struct stretch *stretch = context;
    const struct source_walk *walk = stretch->walk;
    const struct dbgfs_file *debug = walk->debug_files.items[stretch->first + index];
    if (debug->roles & DBGFS_DWARF && !(debug->roles & DBGFS_MACHO))
        tally_note(walk->tally,
                   dbgfs_sourcecode_open(walk->resolver, debug, &stretch->builds[index].code));
    return NULL;
}

static struct dbgfs_error *visit(void *context, size_t index)
{
    const struct stretch *stretch = context;
    const struct source_walk *walk = stretch->walk;
    const struct item *item = &stretch->items.items[index];
    AUTO_SOURCE_TEXT struct dbgfs_source_text text = {0};
    struct dbgfs_error *error =
        dbgfs_sourcecode_get(walk->resolver, item->build->code, item->file, walk->reach, &text);
    if (!error)
        return walk->visit(walk->context, item->build->code, item->file, &text);
    if (error->code != DBGFS_ABSENT && !atomic_exchange(&item->build->has_failed, true))
        tally_note(walk->tally, dbgfs_error_wrap(TAKE(error), "%s", item->file->named.path));
    dbgfs_error_free(error);
    return NULL;
}

void source_walk_add_closure(struct source_walk *walk, const struct dbgfs_closure *closure)
{
    VECTOR_EACH(module, &closure->modules) {
        const struct dbgfs_part *debug = dbgfs_module_part(module, DBGFS_PART_DEBUGINFO);
        if (debug && debug->is_found)
            VECTOR_PUSH(&walk->debug_files, &debug->file);
    }
}

struct dbgfs_error *source_walk_run(const struct source_walk *walk)
{
    for (size_t first = 0; first < walk->debug_files.count; first += BUILDS_AT_ONCE) {
        CLEANUP(stretch_clear) struct stretch stretch = {.walk = walk, .first = first};
        TRY(parallel_for(MIN(walk->debug_files.count - first, BUILDS_AT_ONCE), list, &stretch));
        for (struct listed *build = stretch.builds; build < stretch.builds + BUILDS_AT_ONCE;
             build++)
            for (size_t i = 0; build->code && i < build->code->files.count; i++)
                VECTOR_PUSH(&stretch.items, (struct item){build, &build->code->files.items[i]});
        TRY(parallel_for_wide(stretch.items.count, WIDTH, visit, &stretch));
    }
    return NULL;
}

void source_walk_clear(struct source_walk *walk)
{
    free(walk->debug_files.items);
}
