/* buildid/<id>/...: all that belongs to one build, in debuginfod's layout. */
#include "split.h"

#include "areas/sources.h"
#include "base/path.h"
#include "dbgfs/symbols.h"

enum {
    ANY_DEBUG = DBGFS_DWARF | DBGFS_SYMBOLS | DBGFS_SUPPLEMENT
};

static const struct leaf {
    const char *name;
    enum dbgfs_kind kind;
    enum dbgfs_form form;
    unsigned listed_for; /* The roles of a file that proves it to be there. */
} leaves[] = {
    {"debuginfo", DBGFS_KEY_DEBUGINFO, DBGFS_ORIGINAL, ANY_DEBUG},
    {"executable", DBGFS_KEY_EXECUTABLE, DBGFS_ORIGINAL, DBGFS_EXECUTABLE},
    {READY_DEBUG, DBGFS_KEY_DEBUGINFO, DBGFS_READY, ANY_DEBUG},
    {READY_PROGRAM, DBGFS_KEY_EXECUTABLE, DBGFS_READY, DBGFS_EXECUTABLE},
    {"dwp", DBGFS_KEY_DEBUGINFO, DBGFS_AS_DWP, 0},
    {"gsym", DBGFS_KEY_GSYM, DBGFS_ORIGINAL, DBGFS_GSYM},
};

static const struct leaf *leaf_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(leaves); i++)
        if (text_equal(name, leaves[i].name))
            return &leaves[i];
    return NULL;
}

static enum shape shape(const char *rest)
{
    if (*rest && shift_id(&rest).size == 0)
        return SHAPE_ABSENT;
    if (!*rest || text_equal(rest, "section") || text_equal(rest, BUILD_SOURCES))
        return SHAPE_DIRECTORY;
    const char *section = text_after(rest, "section/");
    return leaf_named(rest) || is_unit_name(rest) || (section && !strchr(section, '/'))
               ? SHAPE_FILE
               : SHAPE_LINK;
}

static struct dbgfs_error *settle_leaf(const struct request *request, const struct dbgfs_key *key,
                                       enum dbgfs_form form, struct answer *answer)
{
    AUTO_FILE struct dbgfs_file file = {0};
    TRY(dbgfs_get(request->tree->resolver, key, form, &file, &answer->blob));
    if (key->kind == DBGFS_KEY_EXECUTABLE)
        answer->mode = 0555;
    sources_notice(request->tree, &file);
    return NULL;
}

/* A split unit may have a name that starts with "source/" too. */
static struct dbgfs_error *settle_source(const struct request *request,
                                         const struct dbgfs_file *file, const char *rest,
                                         struct answer *answer)
{
    struct dbgfs_error *error =
        sources_settle(request, file, path_below(rest, BUILD_SOURCES), answer);
    if (error && !dbgfs_failed(answer_beside(request, file, rest, ALTERNATIVE_RENAMED, answer)))
        dbgfs_error_free(TAKE(error));
    return error;
}

static struct dbgfs_error *settle(const struct request *request, const char *rest,
                                  struct answer *answer)
{
    struct dbgfs_resolver *resolver = request->tree->resolver;
    struct dbgfs_key key = {.kind = DBGFS_KEY_DEBUGINFO, .id = shift_id(&rest)};
    const struct leaf *leaf = leaf_named(rest);
    if (leaf && leaf->kind == DBGFS_KEY_GSYM)
        return dbgfs_get_gsym(resolver, &key.id, &answer->blob);
    if (leaf) {
        key.kind = leaf->kind;
        return settle_leaf(request, &key, leaf->form, answer);
    }
    if (is_unit_name(rest))
        return units_area.settle(request, rest, answer);
    if (answer->shape == SHAPE_FILE)
        return dbgfs_get_section(resolver, &key.id, path_base(rest), &answer->blob);
    AUTO_FILE struct dbgfs_file file = {0};
    TRY(dbgfs_find(resolver, &key, &file));
    if (path_below(rest, BUILD_SOURCES))
        return settle_source(request, &file, rest, answer);
    /* gdb names the package after its program, which says which form of the file it has opened. */
    const bool is_original =
        text_equal(rest, "debuginfo.dwp") || text_equal(rest, "executable.dwp");
    return answer_beside(request, &file, rest,
                         is_original ? ALTERNATIVE_NAMES : ALTERNATIVE_RENAMED, answer);
}

struct listing {
    struct children *children;
    const char *hex; /* "" for the list of builds. */
};

static void list_file(void *context, const char *hex, const struct dbgfs_file *file)
{
    const struct listing *listing = context;
    const unsigned roles = file->progress == DBGFS_LISTED ? DBGFS_DWARF : file->roles;
    for (size_t i = 0; i < COUNT_OF(leaves); i++) {
        if (roles & leaves[i].listed_for && !*listing->hex)
            children_add(listing->children, hex, SHAPE_DIRECTORY);
        else if (roles & leaves[i].listed_for && text_equal(hex, listing->hex))
            children_add(listing->children, leaves[i].name, SHAPE_FILE);
    }
}

/* Only for a build that is indexed, since a listing fetches nothing. */
static struct dbgfs_error *list_sources(struct tree *tree, const struct dbgfs_id *id,
                                        const char *place, struct children *children)
{
    const struct dbgfs_id_text text = dbgfs_id_format(id);
    CLEANUP(children_clear) struct children indexed = {0};
    TRY(dbgfs_list(tree->resolver, DBGFS_BY_ID, text.hex, list_file,
                   &(struct listing){&indexed, text.hex}));
    if (indexed.count == 0)
        return NULL;
    AUTO_FILE struct dbgfs_file file = {0};
    struct dbgfs_error *error = dbgfs_find(
        tree->resolver, &(struct dbgfs_key){.kind = DBGFS_KEY_DEBUGINFO, .id = *id}, &file);
    if (!error)
        error = sources_list(tree, &file, place, children);
    dbgfs_error_catch(&error, DBGFS_ABSENT);
    return error;
}

static struct dbgfs_error *list(struct tree *tree, const char *rest, struct children *children)
{
    const struct dbgfs_id id = shift_id(&rest);
    const struct dbgfs_id_text text = dbgfs_id_format(&id);
    const char *place = path_below(rest, BUILD_SOURCES);
    if (place)
        return list_sources(tree, &id, place, children);
    return *rest ? NULL
                 : dbgfs_list(tree->resolver, DBGFS_BY_ID, text.hex, list_file,
                              &(struct listing){children, text.hex});
}

const struct area builds_area = {"buildid", true, shape, settle, list};
