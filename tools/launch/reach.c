#include "launch/reach.h"

#include "base/tree.h"
#include "export/plain_tree.h"
#include "format/core/libraries.h"
#include "launch/namespace.h"
#include "launch/place.h"

#include <sys/mount.h>

void reach_close(struct reach *reach)
{
    daemon_stop(&reach->daemon);
    free(reach->tree);
}

static void remove_place(void *reach)
{
    rmdir(((struct reach *)reach)->tree);
}

/* A debugger reads a library that has its own DWARF without asking, but asks for its sources. */
static void add_libraries(void *reach, struct dbgfs_resolver *resolver)
{
    const struct library_search search = {.library_path = getenv("LD_LIBRARY_PATH")};
    AUTO_TEXTS struct texts paths = {0};
    VECTOR_EACH(file, ((const struct reach *)reach)->files) {
        AUTO_FREE char *program = path_absolute(*file);
        AUTO_LIBRARIES struct libraries libraries = {0};
        dbgfs_error_free(libraries_find(program, &search, &libraries));
        VECTOR_EACH(library, &libraries)
            if (library->real_path)
                texts_add(&paths, library->real_path);
    }
    dbgfs_add_nearby(resolver, &paths);
}

static struct dbgfs_error *mount_tree(struct reach *reach, struct dbgfs_options *options,
                                      bool is_private)
{
    TRY(fuse_check());
    if (is_private)
        TRY(place_make(&reach->tree));
    else if (!(reach->tree = realpath(DBGFS_SYSTEM_DIRECTORY, NULL)))
        return dbgfs_error_errno(DBGFS_SYSTEM_DIRECTORY);
    options->mountpoint = reach->tree;
    const struct service service = {.options = options,
                                    .expected = is_private ? reach->files : NULL,
                                    .on_ready = is_private ? add_libraries : NULL,
                                    .on_end = is_private ? remove_place : NULL,
                                    .context = reach};
    struct dbgfs_error *error = daemon_start(&service, DAEMON_TETHERED, &reach->daemon);
    options->mountpoint = NULL;
    reach->is_mounted = !error;
    if (error)
        free(TAKE(reach->tree));
    return error;
}

/* A mount namespace, in which the place that every client knows exists. */
static struct dbgfs_error *enter_namespace(void)
{
    TRY(namespace_enter());
    struct grafts grafts = {0};
    struct dbgfs_error *error = grafts_show(&grafts, DBGFS_SYSTEM_DIRECTORY, NULL);
    struct dbgfs_error *sealing = grafts_seal(&grafts);
    if (error)
        dbgfs_error_free(sealing);
    return error ? error : sealing;
}

static struct dbgfs_error *write_tree(struct reach *reach, const struct dbgfs_options *options,
                                      bool is_private)
{
    TRY(place_make(&reach->tree));
    TRY(daemon_start_remover(reach->tree, &reach->daemon));
    AUTO_TEXTS struct texts problems = {0};
    const struct plain_tree_plan plan = {
        .files = *reach->files, .skips_others = true, .directory = reach->tree};
    TRY(plain_tree_write(options, &plan, &problems));
    if (!is_private && mount(reach->tree, DBGFS_SYSTEM_DIRECTORY, NULL, MS_BIND, NULL) != 0)
        return dbgfs_error_errno("cannot mount on " DBGFS_SYSTEM_DIRECTORY);
    return NULL;
}

struct dbgfs_error *reach_open(struct reach *reach, struct dbgfs_options *options,
                               const struct reach_needs *needs)
{
    const bool is_private = needs->has_options;
    reach->files = needs->files;
    struct dbgfs_error *error = is_private ? NULL : enter_namespace();
    if (error) {
        AUTO_FREE char *cause = TAKE(error->message);
        dbgfs_error_free(error);
        return dbgfs_error_new(DBGFS_SYSTEM,
                               "%s needs the tree at " DBGFS_SYSTEM_DIRECTORY ": %s; write it with "
                               "'dbgfs export --tree', and point the command at that",
                               needs->command, cause);
    }
    error = mount_tree(reach, options, is_private);
    /* Where fusermount3 has no privilege, a namespace gives it. */
    if (error && is_private && !needs->attaches && !dbgfs_failed(fuse_check()) &&
        !dbgfs_failed(namespace_enter())) {
        dbgfs_error_free(error);
        error = mount_tree(reach, options, is_private);
    }
    if (!error || needs->files->count == 0)
        return error;
    /* If a source was at fault, and not the mount, this way fails for the same cause. */
    dbgfs_error_free(error);
    return write_tree(reach, options, is_private);
}
