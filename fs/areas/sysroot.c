/* sysroot/<name>/: the program and libraries of a core, recording or image, at their own paths. */
#include "area.h"

#include "base/path.h"
#include "base/printable.h"
#include "sysroot/sysroot.h"

#include <sys/mman.h>

/* These are there in any case, so that pointing a debugger at them waits for nothing. */
static const char *const fixed_directories[] = {SYSROOT_SOURCE "/" ROOM_TO_CLIMB,
                                                SYSROOT_SEARCH "/" ROOM_TO_CLIMB, SYSROOT_LIBRARIES,
                                                SYSROOT_FOR_LLDB, SYSROOT_TEXTS};

static const char *const fixed_files[] = {SYSROOT_CORE, SYSROOT_NOTES, SYSROOT_FAILURE,
                                          SYSROOT_STAND_IN};

static enum shape shape(const char *rest)
{
    AUTO_FREE char *name = path_shift(&rest);
    if (!*rest)
        return !*name || text_after(name, SYSROOT_FIRST) ? SHAPE_DIRECTORY : SHAPE_LINK;
    for (size_t i = 0; i < COUNT_OF(fixed_directories); i++)
        if (path_below(fixed_directories[i], rest))
            return SHAPE_DIRECTORY;
    for (size_t i = 0; i < COUNT_OF(fixed_files); i++)
        if (text_equal(fixed_files[i], rest))
            return SHAPE_FILE;
    const char *text = text_after(rest, SYSROOT_TEXTS "/");
    if (text)
        return strchr(text, '/') ? SHAPE_FILE : SHAPE_DIRECTORY;
    return text_after(rest, SYSROOT_TRACE "/") ? SHAPE_FILE : SHAPE_LINK;
}

static struct dbgfs_error *absent(void)
{
    return dbgfs_error_new(DBGFS_ABSENT, "not in the sysroot");
}

/* Equal bytes are one file to the kernel. */
static struct dbgfs_error *answer_bytes(const struct buffer *bytes, struct answer *answer)
{
    AUTO_CLOSE int fd = memfd_create("sysroot", MFD_CLOEXEC);
    if (fd < 0)
        return dbgfs_error_errno("cannot make the file");
    TRY(file_write(fd, 0, bytes->items, bytes->count));
    struct hasher identity = hasher_start();
    if (bytes->count > 0)
        hasher_add(&identity, bytes->items, bytes->count);
    answer->blob = dbgfs_blob_of_cached(file_take(&fd), bytes->count, hasher_finish(&identity));
    return NULL;
}

static struct dbgfs_error *answer_lines(char *const *lines, size_t count, struct answer *answer)
{
    AUTO_BUFFER struct buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        append_printable(&text, (const uint8_t *)lines[i], strlen(lines[i]));
        buffer_append(&text, "\n", 1);
    }
    return answer_bytes(&text, answer);
}

static struct dbgfs_error *answer_source(const struct source_view *view,
                                         struct dbgfs_resolver *resolver, size_t claim,
                                         struct answer *answer)
{
    struct dbgfs_error *error = source_view_open(view, resolver, claim, &answer->blob);
    return error && source_view_must_hide(view, claim) && dbgfs_error_catch(&error, DBGFS_ABSENT)
               ? answer_bytes(&(struct buffer){0}, answer)
               : error;
}

static struct dbgfs_error *settle_text(const struct request *request, struct sysroot *sysroot,
                                       const char *rest, struct answer *answer)
{
    struct source_view *view = &sysroot->sources;
    source_view_fill(view, request->tree->resolver, &sysroot->closure);
    char *name = NULL;
    const size_t claim = strtoul(rest, &name, 10);
    if (claim >= view->claims.count || *name != '/' ||
        !text_equal(name + 1, path_base(view->claims.items[claim].file->place)))
        return absent();
    return answer_source(view, request->tree->resolver, claim, answer);
}

static struct dbgfs_error *settle_file(const struct request *request, struct sysroot *sysroot,
                                       const char *rest, struct answer *answer)
{
    if (text_equal(rest, SYSROOT_NOTES))
        return answer_lines(sysroot->notes.items, sysroot->notes.count, answer);
    if (text_after(rest, SYSROOT_TEXTS "/"))
        return settle_text(request, sysroot, rest + sizeof SYSROOT_TEXTS, answer);
    if (text_equal(rest, SYSROOT_STAND_IN)) {
        AUTO_BUFFER struct buffer bytes = {0};
        TRY(sysroot_stand_in(sysroot, &bytes));
        return answer_bytes(&bytes, answer);
    }
    if (text_equal(rest, SYSROOT_CORE) && sysroot->core && sysroot->core->blob) {
        answer->blob = dbgfs_blob_hold(sysroot->core->blob);
        /* gdb warns of a program that is newer than its core. */
        answer->modified = request->tree->started;
        return NULL;
    }
    const struct node *node = nodes_find(&sysroot->top, rest);
    if (!node || node->kind != NODE_ORIGINAL)
        return absent();
    if (node->is_empty)
        return answer_bytes(&(struct buffer){0}, answer);
    AUTO_FILE struct dbgfs_file file = {0};
    TRY(dbgfs_recall(request->tree->resolver, &node->key, &file));
    answer->mode = 0555;
    return dbgfs_open(request->tree->resolver, &file, DBGFS_ORIGINAL, &answer->blob);
}

/* Looks among the source files too, and so may read the modules' line tables. */
static const struct node *find_node(struct tree *tree, struct sysroot *sysroot, const char *rest)
{
    const char *searched = path_below(rest, SYSROOT_SEARCH);
    const char *place = searched ? searched : path_below(rest, SYSROOT_SOURCE);
    if (!place)
        return nodes_find(&sysroot->top, rest);
    source_view_fill(&sysroot->sources, tree->resolver, &sysroot->closure);
    return nodes_find(searched ? &sysroot->sources.searched : &sysroot->sources.exact, place);
}

static struct dbgfs_error *settle_node(const struct request *request, const char *name,
                                       const struct sysroot *sysroot, const struct node *node,
                                       struct answer *answer)
{
    struct dbgfs_resolver *resolver = request->tree->resolver;
    if (!node)
        return absent();
    if (node->kind == NODE_DIRECTORY) {
        answer->shape = SHAPE_DIRECTORY;
        return NULL;
    }
    if (node->kind == NODE_LINK)
        return answer_link(request, answer, "%s/%s/%s", sysroot_area.name, name, node->target);
    if (node->kind == NODE_SOURCE) {
        AUTO_ANSWER struct answer text = {0};
        TRY(answer_source(&sysroot->sources, resolver, node->index, &text));
        return answer_link(request, answer, "%s/%s/" SYSROOT_TEXTS "/%zu/%s", sysroot_area.name,
                           name, node->index, node->name);
    }
    AUTO_FILE struct dbgfs_file file = {0};
    TRY(dbgfs_recall(resolver, &node->key, &file));
    return answer_link(request, answer, "%s/%s/%s", files_area.name, digest_format(&file.key).hex,
                       path_base(file.name));
}

static struct dbgfs_error *settle(const struct request *request, const char *rest,
                                  struct answer *answer)
{
    struct tree *tree = request->tree;
    AUTO_FREE char *name = path_shift(&rest);
    if (*rest && is_withheld(request, rest))
        return dbgfs_error_new(DBGFS_ABSENT, "a debugger would run it; --trust allows that");
    AUTO_SYSROOT struct sysroot *sysroot = NULL;
    struct dbgfs_error *error = sysroots_get(&tree->sysroots, tree->resolver, name, &sysroot);
    if (error && text_equal(rest, SYSROOT_FAILURE)) {
        AUTO_FREE char *message = TAKE(error->message);
        dbgfs_error_free(error);
        return answer_lines(&message, 1, answer);
    }
    TRY(error);
    return answer->shape == SHAPE_FILE
               ? settle_file(request, sysroot, rest, answer)
               : settle_node(request, name, sysroot, find_node(tree, sysroot, rest), answer);
}

struct listing {
    struct children *children;
    const struct request request;
};

static void list_node(void *context, const struct node *node)
{
    const struct listing *listing = context;
    if (!is_withheld(&listing->request, node->name))
        children_add(listing->children, node->name,
                     node->kind == NODE_DIRECTORY ? SHAPE_DIRECTORY : SHAPE_LINK);
}

static void list_fixed(const char *rest, const char *path, enum shape kind,
                       struct children *children)
{
    const char *below = *rest ? path_below(path, rest) : path;
    if (below)
        children_add(children, below, kind);
}

static void list_own(const struct sysroot *sysroot, const char *rest, struct children *children)
{
    for (size_t i = 0; i < COUNT_OF(fixed_directories); i++)
        list_fixed(rest, fixed_directories[i], SHAPE_DIRECTORY, children);
    list_fixed(rest, SYSROOT_NOTES, SHAPE_FILE, children);
    /* Whoever copies the directory has no use for a core that is on disk as it is. */
    const struct dbgfs_core *core = sysroot->core;
    if (core && core->blob && (!dbgfs_file_is_root(&core->file) || core->blob->extent.reader))
        list_fixed(rest, SYSROOT_CORE, SHAPE_FILE, children);
}

static struct dbgfs_error *list(struct tree *tree, const char *rest, struct children *children)
{
    AUTO_FREE char *name = path_shift(&rest);
    if (!*name) {
        AUTO_TEXTS struct texts names = {0};
        TRY(sysroots_list(tree->resolver, &names));
        VECTOR_EACH(each, &names)
            children_add(children, *each, SHAPE_LINK);
        return NULL;
    }
    AUTO_SYSROOT struct sysroot *sysroot = NULL;
    TRY(sysroots_get(&tree->sysroots, tree->resolver, name, &sysroot));
    const struct node *directory = find_node(tree, sysroot, rest);
    if (directory)
        nodes_each_child(directory, list_node, &(struct listing){children, {.tree = tree}});
    if (sysroot->closure.modules.count > 0 || sysroot->notes.count > 0)
        list_own(sysroot, rest, children);
    return NULL;
}

const struct area sysroot_area = {"sysroot", true, shape, settle, list};
