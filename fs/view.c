#include "view.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/tree.h"

#include <fcntl.h>
#include <xxhash.h>

enum {
    MAX_DESCRIPTORS = 4096,
    REREAD_MS = 1000,
    MAPPINGS_PER_MS = 64,
};

static void add_descriptors(const struct request *request, struct caller_programs *found)
{
    AUTO_FREE char *directory = caller_path(request, "fd");
    AUTO_TEXTS struct texts numbers = {0};
    dbgfs_error_free(directory_names(AT_FDCWD, directory, &numbers));
    for (size_t i = 0; i < numbers.count && i < MAX_DESCRIPTORS; i++) {
        AUTO_FREE char *link = path_join(directory, numbers.items[i]);
        caller_add_linked(request, link, found);
    }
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

static char *load_text(const struct request *request, const char *name)
{
    AUTO_FREE char *path = caller_path(request, name);
    AUTO_BUFFER struct buffer text = {0};
    return dbgfs_failed(file_load(path, &text)) ? text_copy("") : (char *)TAKE(text).items;
}

/* lldb asks for one name a dozen times in a row, and the kernel is slow to write a long list. */
static struct map_listing list_mappings(const struct request *request, const struct view *earlier)
{
    AUTO_FREE char *sizes = load_text(request, "statm");
    struct map_listing now = {.name = text_copy(path_base(request->path)),
                              .mapped_pages = strtoull(sizes, NULL, 10),
                              .read_at = clock_ms()};
    const struct map_listing *last = earlier ? &earlier->listing : NULL;
    const bool is_repeat =
        last && text_equal(last->name, now.name) && last->mapped_pages == now.mapped_pages &&
        now.read_at - last->read_at < (int64_t)(earlier->mappings.count / MAPPINGS_PER_MS);
    now.text = is_repeat ? text_copy(last->text) : load_text(request, "maps");
    now.read_at = is_repeat ? last->read_at : now.read_at;
    return now;
}

static void add_mappings(const struct request *request, const struct view *earlier,
                         struct view *view)
{
    view->listing = list_mappings(request, earlier);
    AUTO_FREE char *text = text_copy(view->listing.text);
    const char *previous = "";
    size_t next = 0;
    char *rest = text;
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *path = strchr(line, '/');
        if (!path || text_equal(path, previous))
            continue;
        previous = path;
        char *end = NULL;
        struct mapping mapping = {strtoull(line, &end, 16), XXH3_64bits(line, strlen(line)), NULL};
        const struct mapping *same = earlier ? find_same(earlier, &next, &mapping) : NULL;
        if (text_ends_with(path, " (deleted)")) {
            AUTO_FREE char *link =
                text_format("/proc/%d/map_files/%llx-%llx", request->caller,
                            (unsigned long long)mapping.start, strtoull(end + 1, NULL, 16));
            caller_add_linked(request, link, &view->programs);
            continue;
        }
        /* The program that the request is named after may have been overwritten just now. */
        if (!same || text_after(view->listing.name, path_base(path)))
            mapping.known = caller_add_named(request, path, &view->programs);
        else if ((mapping.known = same->known))
            caller_programs_add(&view->programs, path, same->known);
        VECTOR_PUSH(&view->mappings, mapping);
    }
}

struct view *view_take(const struct request *request, const struct view *earlier)
{
    struct view *view = NEW(struct view);
    view->holders = 1;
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
    free(view->listing.text);
    free(view->listing.name);
    free(view);
}
