#include "view.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/tree.h"

#include <inttypes.h>
#include <xxhash.h>

enum {
    MAX_DESCRIPTORS = 4096,
    REREAD_MS = 1000,
};

static void add_descriptors(const struct request *request, struct caller_programs *found)
{
    AUTO_TEXTS struct texts links = {0};
    caller_descriptors(request, &links);
    for (size_t i = 0; i < links.count && i < MAX_DESCRIPTORS; i++)
        caller_add_linked(request, links.items[i], found);
}

/* `*next` moves through the view's mappings, since the addresses asked about only rise. */
static const struct mapping *find_same(const struct view *view, size_t *next,
                                       const struct mapping *mapping)
{
    while (*next < view->mappings.count && view->mappings.items[*next].start < mapping->start)
        ++*next;
    return *next < view->mappings.count && view->mappings.items[*next].mark == mapping->mark
               ? &view->mappings.items[*next]
               : NULL;
}

static char *link_to(const struct request *request, const struct mapping *mapping)
{
    return text_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, request->caller, mapping->start,
                       mapping->end);
}

/* Whether `name` starts with that of the mapped program, or with its debuglink. */
static bool is_meant(const struct mapping *mapping, const char *name)
{
    const struct known_program *known = mapping->program.known;
    return known &&
           (text_after(name, mapping->program.name) ||
            (known->program.debuglink && text_after(name, path_base(known->program.debuglink))));
}

static bool still_holds(const struct request *request, const struct mapping *mapping)
{
    AUTO_FREE char *link = link_to(request, mapping);
    AUTO_FREE char *path = link_read(link);
    return path && text_equal(path, mapping->program.path);
}

/* `same` is the mapping in the earlier view, or NULL. */
static void add_mapping(const struct request *request, struct mapping mapping, const char *path,
                        const struct mapping *same, struct view *view)
{
    const size_t count = view->programs.count;
    if (text_ends_with(path, " (deleted)")) {
        AUTO_FREE char *link = link_to(request, &mapping);
        caller_add_linked(request, link, &view->programs);
        return;
    }
    if (!same || is_meant(same, view->name))
        caller_add_named(request, path, &view->programs);
    else if (same->program.known)
        caller_programs_add(&view->programs, path, same->program.known);
    if (view->programs.count > count) {
        mapping.program = view->programs.items[count];
        view->mapped_programs++;
    }
    VECTOR_PUSH(&view->mappings, mapping);
}

static void add_mappings(const struct request *request, const struct view *earlier,
                         struct view *view)
{
    AUTO_FREE char *maps = caller_path(request, "maps");
    AUTO_BUFFER struct buffer text = {0};
    if (dbgfs_failed(file_load(maps, &text)))
        return;
    const char *previous = "";
    size_t next = 0;
    char *rest = (char *)text.items;
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *path = strchr(line, '/');
        if (!path || text_equal(path, previous))
            continue;
        previous = path;
        char *dash = NULL;
        struct mapping mapping = {.start = strtoull(line, &dash, 16),
                                  .mark = XXH3_64bits(line, strlen(line))};
        mapping.end = strtoull(dash + 1, NULL, 16);
        add_mapping(request, mapping, path, earlier ? find_same(earlier, &next, &mapping) : NULL,
                    view);
    }
}

static uint64_t mapped_pages(const struct request *request)
{
    AUTO_FREE char *path = caller_path(request, "statm");
    AUTO_BUFFER struct buffer text = {0};
    return dbgfs_failed(file_load(path, &text)) ? 0 : strtoull((char *)text.items, NULL, 10);
}

bool view_recheck(const struct request *request, const struct view *view,
                  struct caller_programs *meant)
{
    if (!text_equal(view->name, path_base(request->path)) ||
        view->mapped_programs != view->programs.count ||
        view->mapped_pages != mapped_pages(request))
        return false;
    add_descriptors(request, meant);
    if (meant->count > 0)
        return false;
    VECTOR_EACH(mapping, &view->mappings) {
        if (!is_meant(mapping, view->name))
            continue;
        if (!still_holds(request, mapping))
            return false;
        caller_add_named(request, mapping->program.path, meant);
    }
    return true;
}

struct view *view_take(const struct request *request, const struct view *earlier)
{
    struct view *view = NEW(struct view);
    view->holders = 1;
    view->name = text_copy(path_base(request->path));
    view->mapped_pages = mapped_pages(request);
    view->seen_at = clock_ms();
    if (earlier && view->seen_at - earlier->read_at >= REREAD_MS)
        earlier = NULL;
    view->read_at = earlier ? earlier->read_at : view->seen_at;
    add_descriptors(request, &view->programs);
    add_mappings(request, earlier, view);
    return view;
}

void view_release(struct view *view)
{
    if (--view->holders > 0)
        return;
    caller_programs_clear(&view->programs);
    free(view->mappings.items);
    free(view->name);
    free(view);
}
