#include "sysroot/source_view.h"

#include "base/parallel.h"
#include "sourcecode/disk.h"
#include "sourcecode/hunt.h"
#include "sysroot/layout.h"

#include <unistd.h>

void source_view_clear(struct source_view *view)
{
    nodes_clear(&view->top);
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

static char *in_view(const char *path)
{
    return text_format(ROOM_TO_CLIMB "/%s", path);
}

static void add_build(struct source_view *view, const struct dbgfs_sourcecode *code)
{
    VECTOR_EACH(detour, &code->detours) {
        AUTO_FREE char *path = in_view(*detour);
        nodes_add(&view->top, path, NODE_DIRECTORY);
    }
    VECTOR_EACH(file, &code->files) {
        AUTO_FREE char *path = in_view(file->named.path);
        struct node *node = nodes_add(&view->top, path, NODE_SOURCE);
        if (node)
            node->index = view->claims.count;
        else if (!(node = nodes_find(&view->top, path)) || node->kind != NODE_SOURCE)
            continue;
        const struct source_claim claim = {code, file, node->index};
        node->index = view->claims.count;
        VECTOR_PUSH(&view->claims, claim);
    }
}

static void mark_guesses(struct source_view *view, const char *place)
{
    const struct node *top = nodes_find(&view->top, ROOM_TO_CLIMB);
    for (const char *slash = place; top && (slash = strchr(slash, '/')); slash++) {
        struct node *node = nodes_find(top, slash + 1);
        if (node && node->kind == NODE_SOURCE)
            node->is_guessable = true;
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
    VECTOR_EACH(claim, &view->claims)
        mark_guesses(view, claim->file->place);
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
    return view->hides_host_files && access(view->claims.items[claim].file->named.path, F_OK) == 0;
}

struct dbgfs_error *source_view_open(const struct source_view *view,
                                     struct dbgfs_resolver *resolver, size_t claim,
                                     struct dbgfs_blob **blob)
{
    const struct source_claim *claims = view->claims.items;
    AUTO_SOURCE_TEXT struct dbgfs_source_text text = {0};
    TRY(open_claim(view, resolver, claim, &text));
    while (claims[claim].earlier != claim) {
        claim = claims[claim].earlier;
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
