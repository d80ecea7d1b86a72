/* Sends each path to its area, or to the directory that the mount covers. */
#include "area.h"

#include "base/path.h"

static const struct area *const areas[] = {
    &build_id_area, &builds_area, &files_area,   &programs_area, &units_area,
    &control_area,  &dsym_area,   &sysroot_area, &sources_area,
};

struct tree *tree_create(struct dbgfs_resolver *resolver, const struct dbgfs_options *options,
                         int covered)
{
    struct tree *tree = NEW(struct tree);
    tree->resolver = resolver;
    tree->options = options;
    tree->covered = (struct covered){covered, options->public_only};
    tree->started = time(NULL);
    tree->prefetcher = prefetcher_create(resolver);
    return tree;
}

void tree_destroy(struct tree *tree)
{
    prefetcher_destroy(tree->prefetcher);
    directories_clear(&tree->directories);
    directories_clear(&tree->files);
    sysroots_clear(&tree->sysroots);
    dbgfs_files_clear(&tree->served);
    readers_clear(&tree->readers);
    programs_clear(&tree->programs);
    misses_clear(&tree->misses);
    free(tree);
}

static const struct area *area_of(const char *path, const char **rest)
{
    for (size_t i = 0; i < COUNT_OF(areas); i++)
        if ((*rest = path_below(path, areas[i]->name)) && areas[i]->shape(*rest) != SHAPE_ABSENT)
            return areas[i];
    *rest = path;
    return &mirror_area;
}

/*
 * For each debug file, gdb tries names that hold that file's whole path, and names of scripts.
 * They are most of its requests, and need no search to be refused.
 */
static bool is_never_there(struct tree *tree, const struct area *area, const char *path)
{
    const char *mountpoint = tree->options->mountpoint;
    const char *inner = mountpoint ? path_below(path, mountpoint + 1) : NULL;
    const char *script = strstr(path_base(path), "-gdb.");
    return area == &mirror_area &&
           ((inner && text_equal(inner, builds_area.name)) ||
            (script && is_withheld(&(struct request){.tree = tree}, script)));
}

enum shape tree_shape(struct tree *tree, const char *path)
{
    const char *rest = NULL;
    const struct area *area = area_of(path, &rest);
    enum shape shape = area == &mirror_area ? covered_shape(&tree->covered, path) : SHAPE_ABSENT;
    if (area == &control_area && text_after(rest, COVERED_DIRECTORY "/"))
        return covered_shape(&tree->covered, rest + sizeof COVERED_DIRECTORY);
    if (shape == SHAPE_ABSENT && !is_never_there(tree, area, path))
        shape = area->shape(rest);
    if (shape == SHAPE_LINK && directories_contain(&tree->files, path))
        return SHAPE_FILE;
    return shape == SHAPE_LINK && directories_contain(&tree->directories, path) ? SHAPE_DIRECTORY
                                                                                : shape;
}

bool tree_is_fixed(const char *path)
{
    const char *rest = NULL;
    const struct area *area = area_of(path, &rest);
    return area == &build_id_area || (area == &builds_area && !strchr(rest, '/'));
}

/* What the covered directory holds stays visible. Under an ID, the sources go first. */
static struct dbgfs_error *settle(const struct request *request, struct answer *answer)
{
    const struct covered *covered = &request->tree->covered;
    const char *rest = NULL;
    const struct area *area = area_of(request->path, &rest);
    const enum shape held = covered_shape(covered, request->path);
    if (area == &mirror_area && held != SHAPE_ABSENT)
        return covered_settle(covered, request->path, answer);
    const enum shape shape = answer->shape = area->shape(rest);
    if (shape == SHAPE_DIRECTORY)
        return NULL;
    struct dbgfs_error *error = area->settle(request, rest, answer);
    if (!error && answer->blob && area != &control_area)
        error = scripts_check(request, answer->blob);
    /* gdb warns of a source file that is newer than its debug file. */
    if (area == &files_area || text_ends_with(rest, "/" READY_DEBUG) ||
        text_ends_with(rest, "/debuginfo"))
        answer->modified = request->tree->started;
    if (held == SHAPE_ABSENT || (shape == SHAPE_FILE && held != shape) ||
        !dbgfs_error_catch(&error, DBGFS_ABSENT))
        return error;
    if (shape == SHAPE_LINK && held == SHAPE_FILE)
        return answer_link(request, answer, DBGFS_CONTROL_DIRECTORY "/" COVERED_DIRECTORY "/%s",
                           request->path);
    return covered_settle(covered, request->path, answer);
}

struct dbgfs_error *tree_settle(const struct request *request, struct answer *answer)
{
    struct dbgfs_error *error = settle(request, answer);
    if (error)
        misses_add(&request->tree->misses, request->path, error->message);
    else if (answer->shape == SHAPE_DIRECTORY)
        directories_add(&request->tree->directories, request->path, false);
    return error;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct child *)a)->name, ((const struct child *)b)->name);
}

/* Makes the listing agree with what a lookup of each name will say. */
static void tidy(struct tree *tree, const char *path, struct children *children)
{
    VECTOR_SORT(children, by_name);
    size_t kept = 0;
    VECTOR_EACH(child, children) {
        if (kept > 0 && by_name(&children->items[kept - 1], child) == 0) {
            free(child->name);
            continue;
        }
        AUTO_FREE char *child_path = path_join(path, child->name);
        if (child->shape == SHAPE_DIRECTORY)
            directories_add(&tree->directories, child_path, true);
        child->shape = tree_shape(tree, child_path);
        children->items[kept++] = *child;
    }
    children->count = kept;
}

struct dbgfs_error *tree_list(struct tree *tree, const char *path, struct children *children)
{
    const char *rest = NULL;
    const struct area *area = area_of(path, &rest);
    TRY(dbgfs_index(tree->resolver, DBGFS_GLANCE));
    if (area->list)
        TRY(area->list(tree, rest, children));
    for (size_t i = 0; !*path && i < COUNT_OF(areas); i++)
        if (areas[i]->is_listed)
            children_add(children, areas[i]->name, SHAPE_DIRECTORY);
    covered_list(&tree->covered, path, children);
    tidy(tree, path, children);
    return NULL;
}
