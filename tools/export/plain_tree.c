#include "export/plain_tree.h"

#include "area.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/tree.h"
#include "export/copier.h"
#include "export/source_walk.h"
#include "net/remote.h"
#include "sysroot/layout.h"

enum {
    MAX_DEPTH = 256
};

/* Adds all that the tree lists in a directory and below it, but not in `skipped`. */
static void add_listed(struct copier *copier, const struct texts *skipped, const char *directory,
                       int depth, struct names *names)
{
    CLEANUP(children_clear) struct children children = {0};
    tally_note(copier->tally, tree_list(copier->tree, directory, &children));
    VECTOR_EACH(child, &children) {
        AUTO_FREE char *path = path_join(directory, child->name);
        if (child->shape == SHAPE_DIRECTORY && depth < MAX_DEPTH && !texts_contain(skipped, path))
            add_listed(copier, skipped, path, depth + 1, names);
        names_add(names, TAKE(path), NULL);
    }
}

static void add_sysroot(struct copier *copier, const char *file, bool skips_sources,
                        struct names *names)
{
    const size_t length = strcspn(file, remote_is_url(file) ? "?#" : "");
    AUTO_FREE char *without_query = text_format("%.*s", (int)length, file);
    AUTO_FREE char *path = path_join(sysroot_area.name, path_base(without_query));
    AUTO_ANSWER struct answer answer = {0};
    tally_note(copier->tally,
               tree_settle(&(struct request){.tree = copier->tree, .path = path}, &answer));
    AUTO_TEXTS struct texts skipped = {0};
    if (skips_sources) {
        VECTOR_PUSH(&skipped, path_join(path, SYSROOT_SOURCE));
        VECTOR_PUSH(&skipped, path_join(path, SYSROOT_SEARCH));
    }
    if (answer.shape == SHAPE_DIRECTORY)
        add_listed(copier, &skipped, path, 0, names);
}

struct copying {
    struct copier *copier;
    struct names names;
};

static struct dbgfs_error *copy_one(void *context, size_t index)
{
    const struct copying *copying = context;
    return copy_name(copying->copier, &copying->names.items[index]);
}

static struct dbgfs_error *copy_source(void *copier, const struct dbgfs_sourcecode *code,
                                       const struct dbgfs_source_file *file,
                                       const struct dbgfs_source_text *text)
{
    AUTO_FREE char *directory = names_source_directory(&code->debug);
    AUTO_FREE char *path = path_join(directory, file->place);
    TRY(copy_blob(copier, path, text->blob));
    /* A path such as "build/../src/a.c" opens only if each directory in it is there. */
    for (const char *up = file->named.path; (up = strstr(up, "/../")); up++) {
        AUTO_FREE char *start = text_format("%.*s", (int)(up - file->named.path), file->named.path);
        AUTO_FREE char *place = path_confine(start);
        AUTO_FREE char *detour = path_join(directory, place);
        TRY(copy_directory(copier, detour));
    }
    return NULL;
}

struct dbgfs_error *plain_tree_fill(struct dbgfs_resolver *resolver,
                                    const struct dbgfs_options *options,
                                    const struct plain_tree_plan *plan,
                                    const struct dbgfs_closure *closure, struct tally *tally)
{
    TRY(directory_make(plan->directory, 0777));
    AUTO_COPIER struct copier copier = {
        .tree = tree_create(resolver, options, -1), .directory = plan->directory, .tally = tally};
    AUTO_NAMES struct names names = {0};
    names_of_closure(closure, &names, &tally->gaps);
    VECTOR_EACH(file, &plan->files)
        add_sysroot(&copier, *file, plan->skips_sources, &names);
    TRY(parallel_for(names.count, copy_one, &(struct copying){&copier, names}));

    AUTO_SOURCE_WALK struct source_walk walk = {.resolver = resolver,
                                                .reach = plan->reach,
                                                .visit = copy_source,
                                                .context = &copier,
                                                .tally = tally};
    if (!plan->skips_sources)
        source_walk_add_closure(&walk, closure);
    return source_walk_run(&walk);
}

struct dbgfs_error *plain_tree_write(const struct dbgfs_options *options,
                                     const struct plain_tree_plan *plan, struct texts *problems)
{
    AUTO_RESOLVER struct dbgfs_resolver *resolver = NULL;
    TRY(dbgfs_resolver_open(options, &resolver));
    AUTO_CLOSURE struct dbgfs_closure closure = {0};
    VECTOR_EACH(file, &plan->files) {
        struct dbgfs_error *error = dbgfs_closure_add_path(resolver, *file, &closure);
        if (error && (!plan->skips_others || error->code == DBGFS_SYSTEM))
            return error;
        dbgfs_error_free(error);
    }
    AUTO_TALLY struct tally tally = {0};
    TRY(plain_tree_fill(resolver, options, plan, &closure, &tally));
    VECTOR_EACH(problem, &tally.problems)
        texts_add(problems, *problem);
    return NULL;
}
