/* .build-id/xx/rest[.debug[.dwp]]: links into the directory of each build. */
#include "split.h"

#include "base/path.h"

enum leaf {
    LEAF_PROGRAM,
    LEAF_DEBUG,
    LEAF_PACKAGE,
    LEAF_NONE,
};

static const char *const suffixes[] = {
    [LEAF_PROGRAM] = "", [LEAF_DEBUG] = ".debug", [LEAF_PACKAGE] = ".debug.dwp"};

static enum leaf parse(const char *rest, struct dbgfs_id *id)
{
    if (strlen(rest) < 4 || rest[2] != '/')
        return LEAF_NONE;
    const char *suffix = strchrnul(rest, '.');
    AUTO_FREE char *hex = text_format("%.2s%.*s", rest, (int)(suffix - rest - 3), rest + 3);
    *id = dbgfs_id_parse(hex, strlen(hex));
    for (enum leaf leaf = 0; id->size > 0 && leaf < LEAF_NONE; leaf++)
        if (text_equal(suffix, suffixes[leaf]))
            return leaf;
    return LEAF_NONE;
}

static enum shape shape(const char *rest)
{
    struct dbgfs_id id;
    if (!*rest || (strlen(rest) == 2 && strspn(rest, "0123456789abcdefABCDEF") == 2))
        return SHAPE_DIRECTORY;
    return parse(rest, &id) == LEAF_NONE ? SHAPE_ABSENT : SHAPE_LINK;
}

static struct dbgfs_error *settle(const struct request *request, const char *rest,
                                  struct answer *answer)
{
    struct dbgfs_key key = {0};
    const enum leaf leaf = parse(rest, &key.id);
    key.kind = leaf == LEAF_PROGRAM ? DBGFS_KEY_EXECUTABLE : DBGFS_KEY_DEBUGINFO;
    prefetcher_notice(request->tree->prefetcher, request);
    AUTO_FILE struct dbgfs_file file = {0};
    TRY(dbgfs_find(request->tree->resolver, &key, &file));
    /* llvm-symbolizer knows no other name for a stripped program's units. */
    if (leaf == LEAF_PACKAGE)
        return answer_beside(request, &file, path_base(rest), ALTERNATIVE_NONE, answer);
    return answer_link(request, answer, "%s/%s/%s", builds_area.name, dbgfs_id_format(&key.id).hex,
                       leaf == LEAF_PROGRAM ? READY_PROGRAM : READY_DEBUG);
}

struct listing {
    struct children *children;
    bool is_top;
};

static void list_file(void *context, const char *hex, const struct dbgfs_file *file)
{
    const struct listing *listing = context;
    const unsigned roles = file->progress == DBGFS_LISTED ? DBGFS_DWARF : file->roles;
    const unsigned needs[] = {[LEAF_PROGRAM] = DBGFS_EXECUTABLE,
                              [LEAF_DEBUG] = DBGFS_DWARF | DBGFS_SYMBOLS | DBGFS_SUPPLEMENT};
    for (size_t leaf = 0; leaf < COUNT_OF(needs); leaf++) {
        AUTO_FREE char *path = text_format("%.2s/%s%s", hex, hex + 2, suffixes[leaf]);
        if (roles & needs[leaf])
            children_add(listing->children, listing->is_top ? path : path + 3, SHAPE_LINK);
    }
}

static struct dbgfs_error *list(struct tree *tree, const char *rest, struct children *children)
{
    return dbgfs_list(tree->resolver, DBGFS_BY_ID, rest, list_file,
                      &(struct listing){children, !*rest});
}

const struct area build_id_area = {".build-id", true, shape, settle, list};
