#include "sysroot/source_view.h"

#include "base/parallel.h"
#include "sourcecode/disk.h"
#include "sourcecode/hunt.h"
#include "sysroot/layout.h"

#include <sys/stat.h>

#define NO_CLAIM SIZE_MAX

void source_view_clear(struct source_view *view)
{
    nodes_clear(&view->exact);
    nodes_clear(&view->searched);
    VECTOR_EACH(code, &view->builds)
        if (*code)
            dbgfs_sourcecode_release(*code);
    free(view->builds.items);
    free(view->claims.items);
}

struct filling {
    struct source_view *view;
    struct dbgfs_resolver *resolver;
    const struct dbgfs_closure *closure;
};

static struct dbgfs_error *read_build(void *context, size_t index)
{
    const struct filling *filling = context;
    const struct dbgfs_part *debug =
        dbgfs_module_part(&filling->closure->modules.items[index], DBGFS_PART_DEBUGINFO);
    if (debug && debug->is_found && debug->file.roles & DBGFS_DWARF)
        dbgfs_error_free(dbgfs_sourcecode_open(filling->resolver, &debug->file,
                                               &filling->view->builds.items[index]));
    return NULL;
}

static struct node *add_at(struct node *top, const char *path, enum node_kind kind)
{
    AUTO_FREE char *below = text_format(ROOM_TO_CLIMB "/%s", path);
    struct node *node = nodes_add(top, below, kind);
    if (node)
        node->index = NO_CLAIM;
    return node;
}

static struct node *source_at(const struct node *top, const char *path)
{
    AUTO_FREE char *below = text_format(ROOM_TO_CLIMB "/%s", path);
    struct node *node = nodes_find(top, below);
    return node && node->kind == NODE_SOURCE ? node : NULL;
}

static void add_claim(struct source_view *view, struct node *node, struct source_claim claim)
{
    if (!node)
        return;
    claim.earlier = node->index;
    node->index = view->claims.count;
    VECTOR_PUSH(&view->claims, claim);
}

static void add_build(struct source_view *view, const struct dbgfs_sourcecode *code)
{
    VECTOR_EACH(detour, &code->detours) {
        add_at(&view->exact, *detour, NODE_DIRECTORY);
        add_at(&view->searched, *detour, NODE_DIRECTORY);
    }
    VECTOR_EACH(file, &code->files) {
        const char *path = file->named.path;
        add_claim(view, add_at(&view->exact, path, NODE_SOURCE) ?: source_at(&view->exact, path),
                  (struct source_claim){.code = code, .file = file});
    }
}

/* `path` without its first component, or NULL if it has no other. */
static const char *next_end(const char *path)
{
    const char *slash = strchr(path, '/');
    return slash ? slash + 1 : NULL;
}

/* Whether gdb could find a file of this machine: at the path, or by an end of it from here. */
static bool has_namesake(const struct source_view *view, const struct dbgfs_source_file *file)
{
    struct stat status;
    for (const char *end = file->named.path; end && view->hides_host_files; end = next_end(end))
        if (stat(end, &status) == 0 && S_ISREG(status.st_mode))
            return true;
    return false;
}

/*
 * gdb asks for some end of a file's path here, and then in the compilation directory. If that is
 * relative, gdb seeks it on this machine, so a file with a namesake has to answer to every end.
 */
static void reserve_ends(struct source_view *view, const struct dbgfs_source_file *file)
{
    if (*file->named.path != '/' && has_namesake(view, file))
        for (const char *end = file->place; end; end = next_end(end))
            add_at(&view->searched, end, NODE_SOURCE);
}

/* Any other end is left out, so that gdb does not take the file whose whole path it is. */
static void claim_ends(struct source_view *view, struct source_claim claim)
{
    for (const char *end = claim.file->place; end; end = next_end(end)) {
        struct node *reserved = source_at(&view->searched, end);
        if (reserved)
            add_claim(view, reserved, claim);
        else if (end != claim.file->place && source_at(&view->exact, end))
            add_at(&view->searched, end, NODE_ABSENT);
    }
}

static void fill_searched(struct source_view *view)
{
    const size_t count = view->claims.count;
    for (size_t i = 0; i < count; i++)
        reserve_ends(view, view->claims.items[i].file);
    for (size_t i = 0; i < count; i++)
        claim_ends(view, view->claims.items[i]);
    /* The last claim to a path leads to the others. */
    for (size_t i = count; i-- > 0;) {
        struct node *node =
            add_at(&view->searched, view->claims.items[i].file->named.path, NODE_SOURCE);
        if (node)
            node->index = i;
    }
}

void source_view_fill(struct source_view *view, struct dbgfs_resolver *resolver,
                      const struct dbgfs_closure *closure)
{
    LOCK(&view->lock);
    if (view->is_filled)
        return;
    view->is_filled = true;
    for (size_t i = 0; i < closure->modules.count; i++)
        VECTOR_PUSH(&view->builds, NULL);
    dbgfs_error_free(
        parallel_for(view->builds.count, read_build, &(struct filling){view, resolver, closure}));
    VECTOR_EACH(code, &view->builds)
        if (*code)
            add_build(view, *code);
    fill_searched(view);
}

static struct dbgfs_error *open_claim(const struct source_view *view,
                                      struct dbgfs_resolver *resolver, size_t index,
                                      struct dbgfs_source_text *text)
{
    const struct source_claim *claim = &view->claims.items[index];
    struct dbgfs_error *error =
        dbgfs_sourcecode_get(resolver, claim->code, claim->file, DBGFS_ANYWHERE, text);
    if (!view->dumped_at || !dbgfs_error_catch(&error, DBGFS_ABSENT))
        return error;
    error = disk_source_open(resolver, claim->code, NULL, &claim->file->named, text);
    if (!error && !text->is_verified && text->blob->opened.st_mtime > view->dumped_at)
        return dbgfs_error_new(DBGFS_ABSENT, "%s: changed after the crash", text->origin);
    /* To the view, a file that is withheld is not there. */
    if (error && error->code == DBGFS_CORRUPT)
        error->code = DBGFS_ABSENT;
    return error;
}

bool source_view_must_hide(const struct source_view *view, size_t claim)
{
    for (; claim != NO_CLAIM; claim = view->claims.items[claim].earlier)
        if (has_namesake(view, view->claims.items[claim].file))
            return true;
    return false;
}

struct dbgfs_error *source_view_open(const struct source_view *view,
                                     struct dbgfs_resolver *resolver, size_t claim,
                                     struct dbgfs_blob **blob)
{
    const struct source_claim *claims = view->claims.items;
    AUTO_SOURCE_TEXT struct dbgfs_source_text text = {0};
    TRY(open_claim(view, resolver, claim, &text));
    while ((claim = claims[claim].earlier) != NO_CLAIM) {
        AUTO_SOURCE_TEXT struct dbgfs_source_text other = {0};
        TRY(open_claim(view, resolver, claim, &other));
        bool are_equal = false;
        TRY(source_texts_equal(&text, &other, &are_equal));
        if (!are_equal)
            return dbgfs_error_new(DBGFS_ABSENT, "the path fits both %s and %s", text.origin,
                                   other.origin);
    }
    *blob = TAKE(text.blob);
    return NULL;
}
