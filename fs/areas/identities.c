/*
 * Where the links lead that stand for names. The kernel caches a name for all callers, so an answer
 * that depends on the caller is a link into one of these, which are named by identity.
 *
 *   .files/<key>/<name>      the ready form of one file, with its units and package beside it
 *   .files/<key>/.source/    its source files, for a build that has no ID
 *   .programs/<version>/dwp  the package of a caller's own program
 *   .units/<DWO id>.dwo      one split unit
 */
#include "split.h"

#include "areas/sources.h"
#include "base/path.h"
#include "dbgfs/units.h"

static bool shift_key(const char **rest, struct digest *key)
{
    AUTO_FREE char *hex = path_shift(rest);
    return digest_parse(hex, key);
}

static enum shape shape_file(const char *rest)
{
    struct digest key;
    if (*rest && !shift_key(&rest, &key))
        return SHAPE_ABSENT;
    if (!*rest || text_equal(rest, FILE_SOURCES))
        return SHAPE_DIRECTORY;
    if (path_below(rest, FILE_SOURCES))
        return SHAPE_LINK;
    return text_equal(rest, "dwp") || is_unit_name(rest) ||
                   !(text_ends_with(rest, ".dwo") || text_ends_with(rest, ".dwp"))
               ? SHAPE_FILE
               : SHAPE_LINK;
}

static struct dbgfs_error *settle_file(const struct request *request, const char *rest,
                                       struct answer *answer)
{
    struct dbgfs_resolver *resolver = request->tree->resolver;
    struct digest key;
    shift_key(&rest, &key);
    if (is_unit_name(rest))
        return units_area.settle(request, rest, answer);
    AUTO_FILE struct dbgfs_file file = {0};
    TRY(dbgfs_recall(resolver, &key, &file));
    const char *place = path_below(rest, FILE_SOURCES);
    if (place)
        return sources_settle(request, &file, place, answer);
    if (answer->shape == SHAPE_LINK)
        return answer_beside(request, &file, rest, ALTERNATIVE_RENAMED, answer);
    if (text_equal(rest, "dwp"))
        return dbgfs_open(resolver, &file, DBGFS_AS_DWP, &answer->blob);
    if (!file.roles || file.roles & (DBGFS_LINK | DBGFS_CONTAINER) || is_withheld(request, rest) ||
        (!text_equal(rest, READY_DEBUG) && !text_equal(rest, path_base(file.name))))
        return dbgfs_error_new(DBGFS_ABSENT, "not a name of this file");
    sources_notice(request->tree, &file);
    return dbgfs_open(resolver, &file, DBGFS_READY, &answer->blob);
}

const struct area files_area = {".files", false, shape_file, settle_file, NULL};

static enum shape shape_program(const char *rest)
{
    struct digest key;
    if (*rest && !shift_key(&rest, &key))
        return SHAPE_ABSENT;
    return !*rest ? SHAPE_DIRECTORY : text_equal(rest, "dwp") ? SHAPE_FILE : SHAPE_ABSENT;
}

static struct dbgfs_error *settle_program(const struct request *request, const char *rest,
                                          struct answer *answer)
{
    struct digest key;
    shift_key(&rest, &key);
    AUTO_KNOWN struct known_program *known = programs_recall(&request->tree->programs, &key);
    if (!known)
        return dbgfs_error_new(DBGFS_ABSENT, "no caller has this program");
    return dbgfs_open_package(request->tree->resolver, &known->program.skeletons, &answer->blob);
}

const struct area programs_area = {".programs", false, shape_program, settle_program, NULL};

static enum shape shape_unit(const char *rest)
{
    return !*rest ? SHAPE_DIRECTORY : is_unit_name(rest) ? SHAPE_FILE : SHAPE_ABSENT;
}

static struct dbgfs_error *settle_unit(const struct request *request, const char *rest,
                                       struct answer *answer)
{
    const struct dbgfs_id id = unit_id_in_name(rest);
    return dbgfs_open_unit(request->tree->resolver, &id, &answer->blob);
}

static void list_unit(void *children, const char *hex, const struct dbgfs_file *file)
{
    (void)file;
    AUTO_FREE char *name = text_format("%s.dwo", hex);
    children_add(children, name, SHAPE_FILE);
}

static struct dbgfs_error *list_units(struct tree *tree, const char *rest,
                                      struct children *children)
{
    (void)rest;
    return dbgfs_list(tree->resolver, DBGFS_BY_UNIT, "", list_unit, children);
}

const struct area units_area = {".units", false, shape_unit, settle_unit, list_units};
