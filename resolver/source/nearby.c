/* The files that a debugger would find by itself: beside a program, or in its build tree. */
#include "source/source.h"

#include "base/tree.h"

enum {
    FRESH_MS = 60000
};

static struct dbgfs_error *start(struct source *source, const char *text)
{
    (void)text;
    source->name = text_copy("the program's own directories");
    source->state = NEW(struct texts);
    return NULL;
}

static void stop(void *paths)
{
    texts_clear(paths);
    free(paths);
}

static void list(struct source *source, struct inventory *inventory)
{
    struct texts *paths = source->state;
    texts_sort_unique(paths);
    VECTOR_EACH(path, paths) {
        struct stat status;
        if (stat(*path, &status) == 0 && S_ISREG(status.st_mode))
            VECTOR_PUSH(&inventory->roots,
                        (struct root){dbgfs_file_version(&status), text_copy(*path),
                                      (uint64_t)status.st_size});
    }
}

static struct dbgfs_error *open_root(struct source *source, const char *path,
                                     struct dbgfs_blob **blob)
{
    (void)source;
    return source_open_path(path, blob);
}

const struct source_kind nearby_source = {
    .start = start, .stop = stop, .list = list, .open = open_root, .fresh_ms = FRESH_MS};

void dbgfs_add_nearby(struct dbgfs_resolver *resolver, const struct texts *paths)
{
    struct source *source = resolver->nearby;
    LOCK(&source->lock);
    VECTOR_EACH(path, paths) {
        struct stat status;
        if (stat(*path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0) {
            VECTOR_PUSH((struct texts *)source->state, path_absolute(*path));
            source_expire(source);
        }
    }
}
