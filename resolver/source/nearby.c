/* The files that a debugger would find by itself: beside a program, or in its build tree. */
#include "source/source.h"

#include "base/tree.h"
#include "source/roots.h"

enum {
    FRESH_MS = 60000
};

struct nearby {
    struct texts paths;
    struct roots listed; /* By path. */
};

static struct dbgfs_error *start(struct source *source, const char *text)
{
    (void)text;
    source->name = text_copy("the program's own directories");
    source->state = NEW(struct nearby);
    return NULL;
}

static void stop(void *state)
{
    struct nearby *nearby = state;
    texts_clear(&nearby->paths);
    roots_clear(&nearby->listed);
    free(nearby);
}

static void list(struct source *source, struct inventory *inventory)
{
    struct nearby *nearby = source->state;
    struct texts *paths = &nearby->paths;
    roots_clear(&nearby->listed);
    texts_sort_unique(paths);
    VECTOR_EACH(path, paths) {
        struct stat status;
        if (stat(*path, &status) == 0 && S_ISREG(status.st_mode))
            VECTOR_PUSH(&nearby->listed, (struct root){dbgfs_file_version(&status),
                                                       text_copy(*path), (uint64_t)status.st_size});
    }
    roots_add_all(&inventory->roots, &nearby->listed);
}

static struct dbgfs_error *open_root(struct source *source, const char *path,
                                     struct dbgfs_blob **blob)
{
    (void)source;
    return source_open_path(path, blob);
}

const struct source_kind nearby_source = {
    .start = start, .stop = stop, .list = list, .open = open_root, .fresh_ms = FRESH_MS};

static bool is_listed(const struct nearby *nearby, const char *path, const struct stat *status)
{
    const struct root *root = roots_find(&nearby->listed, path);
    const struct digest version = dbgfs_file_version(status);
    return root && digest_equal(&root->key, &version);
}

void dbgfs_add_nearby(struct dbgfs_resolver *resolver, const struct texts *paths)
{
    struct source *source = resolver->nearby;
    struct nearby *nearby = source->state;
    LOCK(&source->lock);
    VECTOR_EACH(path, paths) {
        struct stat status;
        if (stat(*path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
            continue;
        AUTO_FREE char *absolute = path_absolute(*path);
        if (!is_listed(nearby, absolute, &status)) {
            VECTOR_PUSH(&nearby->paths, TAKE(absolute));
            source_expire(source);
        }
    }
}
