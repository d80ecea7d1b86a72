#include "sourcecode/builds.h"

#include "derive/derive.h"
#include "source/source.h"
#include "store/labels.h"

static void destroy(void *contents)
{
    struct builds *builds = contents;
    VECTOR_EACH(code, builds)
        dbgfs_sourcecode_release(*code);
    free(builds->items);
    free(builds->ends.items);
    free(builds);
}

void builds_release(struct builds *builds)
{
    dbgfs_blob_release(builds->holder);
}

static int by_key(const void *a, const void *b)
{
    return memcmp(&((const struct dbgfs_file *)a)->key, &((const struct dbgfs_file *)b)->key,
                  sizeof(struct digest));
}

static struct dbgfs_error *read_all(struct dbgfs_resolver *resolver,
                                    const struct dbgfs_files *debug_files, struct builds *builds)
{
    VECTOR_EACH(debug, debug_files) {
        if (debug > debug_files->items && by_key(debug - 1, debug) == 0)
            continue;
        struct dbgfs_sourcecode *code = NULL;
        struct dbgfs_error *error = dbgfs_sourcecode_open(resolver, debug, &code);
        if (!error)
            VECTOR_PUSH(builds, code);
        else if (error->code == DBGFS_SYSTEM || error->code == DBGFS_CANCELLED)
            return error;
        dbgfs_error_free(error);
    }
    VECTOR_EACH(code, builds)
        ends_add(&builds->ends, *code);
    ends_sort(&builds->ends);
    return NULL;
}

struct dbgfs_error *builds_open(struct dbgfs_resolver *resolver, struct dbgfs_files *debug_files,
                                struct builds **builds)
{
    VECTOR_SORT(debug_files, by_key);
    struct hasher hasher = derivation_start("builds", 1);
    VECTOR_EACH(debug, debug_files) {
        derivation_add_input(&hasher, &debug->key);
        hasher_add_text(&hasher, debug->origin);
    }
    const struct digest identity = hasher_finish(&hasher);
    AUTO_BLOB struct dbgfs_blob *holder = recent_blob(&resolver->recent, &identity);
    if (!holder) {
        struct builds *new = NEW(struct builds);
        holder = new->holder = dbgfs_blob_within(NULL, (struct extent){.fd = -1}, identity);
        holder->contents = new;
        holder->destroy_contents = destroy;
        TRY(read_all(resolver, debug_files, new));
        recent_keep(&resolver->recent, holder);
    }
    *builds = TAKE(holder)->contents;
    return NULL;
}

struct census {
    const struct dbgfs_resolver *resolver;
    bool counts_packages;
    struct dbgfs_files debug_files;
};

static void census_clear(struct census *census)
{
    dbgfs_files_clear(&census->debug_files);
}

static void count_build(void *context, const char *hex, const struct dbgfs_file *file)
{
    (void)hex;
    struct census *census = context;
    if (file->roles & DBGFS_DWARF &&
        (!install_path(file->name) ||
         (census->counts_packages && !census->resolver->sources.items[file->source]->is_optional)))
        VECTOR_PUSH(&census->debug_files, dbgfs_file_copy(file));
}

static void release_contents(void *builds)
{
    builds_release(builds);
}

struct dbgfs_error *builds_open_rivals(struct dbgfs_resolver *resolver,
                                       const struct dbgfs_file *debug, struct builds **builds)
{
    /* Reading all of a distribution's packages would take too long for the user's own program. */
    CLEANUP(census_clear)
    struct census census = {.resolver = resolver, .counts_packages = install_path(debug->name)};
    const unsigned state[] = {resolver->changes, census.counts_packages};
    struct hasher hasher = derivation_start("census", 1);
    hasher_add(&hasher, state, sizeof state);
    const struct digest identity = hasher_finish(&hasher);
    AUTO_CLAIM struct claim *claim =
        claim_take(&resolver->claims, &identity, true, text_copy("listing source files"));
    AUTO_BLOB struct dbgfs_blob *holder = recent_blob(&resolver->recent, &identity);
    if (!holder) {
        TRY(dbgfs_list(resolver, DBGFS_BY_ID, "", count_build, &census));
        TRY(builds_open(resolver, &census.debug_files, builds));
        holder = dbgfs_blob_within(NULL, (struct extent){.fd = -1}, identity);
        holder->contents = *builds;
        holder->destroy_contents = release_contents;
        recent_keep(&resolver->recent, holder);
    }
    *builds = holder->contents;
    /* The next census will probably come to the same builds. */
    recent_keep(&resolver->recent, dbgfs_blob_hold((*builds)->holder));
    return NULL;
}
