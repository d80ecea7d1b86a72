/*
 * Every other path: the debuglink, .dwo and .dwp names that mirror the caller's own paths, and
 * whatever packages would install.
 */
#include "split.h"

#include "base/path.h"
#include "by_caller.h"
#include "caller.h"
#include "store/labels.h"

static enum shape shape(const char *rest)
{
    /* lldb looks for packages in ".debug". */
    return !*rest || text_equal(rest, ".debug") ? SHAPE_DIRECTORY : SHAPE_LINK;
}

static bool is_debug_name(const char *name)
{
    return text_ends_with(name, ".debug") || text_ends_with(name, ".dbg");
}

static struct dbgfs_error *settle_installed(const struct request *request, struct answer *answer)
{
    struct dbgfs_resolver *resolver = request->tree->resolver;
    const struct dbgfs_key key = {.kind = DBGFS_KEY_PATH, .name = request->path};
    AUTO_FILE struct dbgfs_file file = {0};
    TRY(dbgfs_find(resolver, &key, &file));
    if (file.roles & DBGFS_DIRECTORY) {
        directories_add(&request->tree->directories, request->path, true);
        answer->shape = SHAPE_DIRECTORY;
        return NULL;
    }
    const char *installed = file.roles & DBGFS_LINK ? install_path(file.link) : NULL;
    AUTO_FREE char *directory = installed && *installed ? text_copy(installed) : NULL;
    struct dbgfs_error *error = dbgfs_follow(resolver, &file);
    /* A link that leads to no file may lead to a directory. */
    if (directory && dbgfs_error_catch(&error, DBGFS_ABSENT))
        return answer_link(request, answer, "%s", directory);
    TRY(error);
    if (file.roles & DBGFS_UNITS)
        return dbgfs_error_new(DBGFS_ABSENT, "split units are served by their DWO ids");
    /* A build's directory is listed, so a link into it still leads somewhere in a copy of the tree.
     */
    AUTO_FILE struct dbgfs_file by_id = {0};
    if (file.id.size > 0 && file.roles & (DBGFS_DWARF | DBGFS_SUPPLEMENT) &&
        !dbgfs_failed(dbgfs_find(
            resolver, &(struct dbgfs_key){.kind = DBGFS_KEY_DEBUGINFO, .id = file.id}, &by_id)) &&
        digest_equal(&by_id.key, &file.key))
        return answer_link(request, answer, "%s/%s/" READY_DEBUG, builds_area.name,
                           dbgfs_id_format(&file.id).hex);
    return answer_identity(request, &file, answer);
}

/* With no program to check against. Debuggers check the CRC or DWO id of what they get. */
static struct dbgfs_error *settle_unique(const struct request *request, struct answer *answer)
{
    const char *name = path_base(request->path);
    enum client client = CLIENT_OTHER;
    caller_client(request, &client);
    if (client != CLIENT_OTHER && text_ends_with(name, ".dwo"))
        return dbgfs_error_new(DBGFS_ABSENT, "no program that the debugger has open names it");
    AUTO_FILE struct dbgfs_file file = {0};
    TRY(dbgfs_find(request->tree->resolver,
                   &(struct dbgfs_key){.kind = DBGFS_KEY_NAME, .name = name}, &file));
    if (file.roles & DBGFS_UNITS)
        return answer_unit(request, &file.id, answer);
    if (file.roles & DBGFS_EXECUTABLE && !is_debug_name(name))
        return dbgfs_error_new(DBGFS_ABSENT, "%s is a program, not a debug file", file.origin);
    return answer_identity(request, &file, answer);
}

static struct dbgfs_error *settle(const struct request *request, const char *rest,
                                  struct answer *answer)
{
    const char *name = path_base(rest);
    const struct dbgfs_id unit = unit_id_in_name(name);
    struct dbgfs_error *error = unit.size > 0 ? answer_unit(request, &unit, answer) : NULL;
    if (unit.size > 0 && !dbgfs_error_catch(&error, DBGFS_ABSENT))
        return error;
    AUTO_FREE char *absolute = text_format("/%s", rest);
    struct stat status;
    if (caller_sees(request, absolute, &status) && S_ISDIR(status.st_mode)) {
        answer->shape = SHAPE_DIRECTORY;
        return NULL;
    }
    if (is_withheld(request, name))
        return dbgfs_error_new(DBGFS_ABSENT, "scripts are served only with --trust");
    /* Debian's valgrind would take it for the library itself. */
    if (name == rest && (text_ends_with(name, ".so") || strstr(name, ".so.")) &&
        !is_debug_name(name) && !text_ends_with(name, ".dwp") && !text_ends_with(name, ".dwo"))
        return dbgfs_error_new(DBGFS_ABSENT, "a library's own name is never served");

    enum claim_of_name claim = NAME_UNCLAIMED;
    error = answer_by_caller(request, &claim, answer);
    if (claim == NAME_SETTLED)
        return error;
    if (text_ends_with(name, ".dwp"))
        return dbgfs_error_new(DBGFS_ABSENT,
                               "no program of the caller has skeletons and this name");
    error = settle_installed(request, answer);
    if (claim == NAME_UNCLAIMED && dbgfs_error_catch(&error, DBGFS_ABSENT))
        return settle_unique(request, answer);
    return error;
}

struct listing {
    struct request request;
    struct children *children;
    size_t skipped;
};

static void list_file(void *context, const char *path, const struct dbgfs_file *file)
{
    const struct listing *listing = context;
    if (!is_withheld(&listing->request, path) && !(file->roles & DBGFS_UNITS) &&
        (!(file->roles & DBGFS_CONTAINER) || dbgfs_file_is_root(file)))
        children_add(listing->children, path + listing->skipped, SHAPE_LINK);
}

static struct dbgfs_error *list(struct tree *tree, const char *rest, struct children *children)
{
    AUTO_FREE char *prefix = text_format("%s%s", rest, *rest ? "/" : "");
    return dbgfs_list(tree->resolver, DBGFS_BY_PATH, prefix, list_file,
                      &(struct listing){{.tree = tree}, children, strlen(prefix)});
}

const struct area mirror_area = {"", false, shape, settle, list};
