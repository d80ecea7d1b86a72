#include "launch/build_tree.h"

#include "command.h"
#include "dbgfs/program.h"
#include "launch/namespace.h"

/* Whether this client would miss some of the program's units below a debug directory. */
static bool is_needed(enum client client, const struct dbgfs_program *program)
{
    if (client == CLIENT_OTHER)
        return program->skeletons.count > 0;
    if (client != CLIENT_OLD_GDB || dbgfs_units_are_reachable(&program->skeletons))
        return false;
    /* Any other debugger, or version, is given a package. */
    VECTOR_EACH(skeleton, &program->skeletons)
        if (skeleton->version >= 5)
            return true;
    return false;
}

struct showing {
    const char *tree;
    bool has_entered;
    struct grafts grafts;
};

static struct dbgfs_error *show_unit(struct showing *showing, const struct skeleton *skeleton)
{
    const struct dbgfs_id id = dbgfs_unit_id(skeleton);
    AUTO_FREE char *path = dbgfs_unit_path(skeleton);
    AUTO_FREE char *target =
        text_format("%s/.units/%s.dwo", showing->tree, dbgfs_id_format(&id).hex);
    if (access(path, F_OK) == 0 || access(target, F_OK) != 0)
        return NULL;
    if (graft_obstacle(path))
        return dbgfs_error_new(DBGFS_LIMIT, "%s: %s", path, graft_obstacle(path));
    if (!showing->has_entered)
        TRY(namespace_enter());
    showing->has_entered = true;
    return grafts_show(&showing->grafts, path, target);
}

void build_tree_show(enum client client, const struct texts *files, const char *tree)
{
    struct showing showing = {.tree = tree};
    VECTOR_EACH(path, files) {
        AUTO_PROGRAM struct dbgfs_program program = {0};
        if (dbgfs_failed(dbgfs_program_load(*path, &program)) || !is_needed(client, &program))
            continue;
        struct dbgfs_error *first = NULL;
        VECTOR_EACH(skeleton, &program.skeletons) {
            struct dbgfs_error *error = show_unit(&showing, skeleton);
            if (!first)
                first = TAKE(error);
            dbgfs_error_free(error);
        }
        if (first)
            say("cannot show the units of %s in its build tree (%s); see 'dbgfs explain'", *path,
                first->message);
        dbgfs_error_free(first);
    }
    /* The program that is debugged may well create files. */
    if (client != CLIENT_OTHER && showing.grafts.paths.count > 0)
        say("%s takes no new entries while this gdb runs, since it needs split units shown there; "
            "DWARF 4 or a newer gdb avoids that",
            showing.grafts.paths.items[0]);
    struct dbgfs_error *error = grafts_seal(&showing.grafts);
    if (error) {
        /* Otherwise what the command writes there would be lost. */
        say_text(error->message);
        _exit(EXIT_FAILURE);
    }
}
