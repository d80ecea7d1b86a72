/*
 * .sources/<path>: a link to the source file of whichever build has one at that path. Debuggers
 * have one source path for all their programs, which would else give one library another's util.c.
 */
#include "areas/sources.h"

#include "base/path.h"
#include "dbgfs/sourcecode.h"

/* Any number of these may come first, so that a relative path can climb by "..". */
#define PADDING ".up"

void sources_notice(struct tree *tree, const struct dbgfs_file *file)
{
    if (!(file->roles & DBGFS_DWARF))
        return;
    LOCK(&tree->served_lock);
    VECTOR_EACH(known, &tree->served)
        if (digest_equal(&known->key, &file->key))
            return;
    VECTOR_PUSH(&tree->served, dbgfs_file_copy(file));
}

struct dbgfs_error *sources_settle(const struct request *request, const struct dbgfs_file *debug,
                                   const char *place, struct answer *answer)
{
    struct tree *tree = request->tree;
    AUTO_SOURCECODE struct dbgfs_sourcecode *code = NULL;
    TRY(dbgfs_sourcecode_open(tree->resolver, debug, &code));
    const struct dbgfs_source_file *file = dbgfs_sourcecode_at(code, place);
    if (!file && !dbgfs_sourcecode_has_directory(code, place))
        return dbgfs_error_new(DBGFS_ABSENT, "%s names no such source file", debug->origin);
    if (!file) {
        directories_add(&tree->directories, request->path, true);
        answer->shape = SHAPE_DIRECTORY;
        return NULL;
    }
    if (is_withheld(request, place))
        return dbgfs_error_new(DBGFS_ABSENT, "a debugger might run it, so it needs --trust");
    AUTO_SOURCE_TEXT struct dbgfs_source_text text = {0};
    TRY(dbgfs_sourcecode_get(tree->resolver, code, file, DBGFS_ANYWHERE, &text));
    answer->shape = tree_shape(tree, request->path);
    directories_add(&tree->files, request->path, true);
    if (answer->shape == SHAPE_FILE)
        answer->blob = TAKE(text.blob);
    else /* A link to itself has the kernel look the name up again, and find the file. */
        answer->target = text_copy(path_base(place));
    return NULL;
}

static void list_file(struct tree *tree, const struct dbgfs_sourcecode *code,
                      const struct dbgfs_source_file *file, const char *directory,
                      struct children *children)
{
    AUTO_FREE char *path = path_join(directory, path_base(file->place));
    AUTO_SOURCE_TEXT struct dbgfs_source_text text = {0};
    if (is_withheld(&(struct request){.tree = tree, .path = path}, path) ||
        dbgfs_failed(dbgfs_sourcecode_get(tree->resolver, code, file, DBGFS_AT_HAND, &text)))
        return;
    directories_add(&tree->files, path, true);
    children_add(children, path_base(path), SHAPE_FILE);
}

struct dbgfs_error *sources_list(struct tree *tree, const struct dbgfs_file *debug,
                                 const char *place, struct children *children)
{
    AUTO_SOURCECODE struct dbgfs_sourcecode *code = NULL;
    TRY(dbgfs_sourcecode_open(tree->resolver, debug, &code));
    AUTO_FREE char *directory =
        text_format("%s/%s/" BUILD_SOURCES "%s%s", builds_area.name,
                    dbgfs_id_format(&debug->id).hex, *place ? "/" : "", place);
    VECTOR_EACH(file, &code->files) {
        const char *rest = path_below(file->place, place);
        if (rest && strchr(rest, '/'))
            children_add(children, rest, SHAPE_DIRECTORY);
        else if (rest && *rest)
            list_file(tree, code, file, directory, children);
    }
    VECTOR_EACH(detour, &code->detours)
        children_add(children, path_below(*detour, place) ?: "", SHAPE_DIRECTORY);
    return NULL;
}

static const char *unpadded(const char *path)
{
    for (const char *rest; (rest = path_below(path, PADDING));)
        path = rest;
    return path;
}

static enum shape shape(const char *rest)
{
    return *unpadded(rest) ? SHAPE_LINK : SHAPE_DIRECTORY;
}

static struct dbgfs_files copy_served(struct tree *tree)
{
    struct dbgfs_files served = {0};
    LOCK(&tree->served_lock);
    VECTOR_EACH(file, &tree->served)
        VECTOR_PUSH(&served, dbgfs_file_copy(file));
    return served;
}

static struct dbgfs_error *settle(const struct request *request, const char *rest,
                                  struct answer *answer)
{
    const char *place = unpadded(rest);
    AUTO_FILES struct dbgfs_files served = copy_served(request->tree);
    AUTO_FILE struct dbgfs_file debug = {0};
    bool is_directory = false;
    TRY(dbgfs_sourcecode_choose(request->tree->resolver, &served, place, &debug, &is_directory));
    if (is_directory) {
        answer->shape = SHAPE_DIRECTORY;
        return NULL;
    }
    AUTO_FREE char *target = debug.id.size > 0
                                 ? text_format("%s/%s/" BUILD_SOURCES "/%s", builds_area.name,
                                               dbgfs_id_format(&debug.id).hex, place)
                                 : text_format("%s/%s/" FILE_SOURCES "/%s", files_area.name,
                                               digest_format(&debug.key).hex, place);
    return answer_link(request, answer, "%s", target);
}

const struct area sources_area = {".sources", false, shape, settle, NULL};
