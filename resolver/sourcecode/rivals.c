#include "sourcecode/rivals.h"

#include "base/path.h"
#include "source/source.h"
#include "sourcecode/builds.h"
#include "store/labels.h"

enum {
    MAX_WITNESSES = 16,
    /* This many components are taken to tell one project from another. */
    DISTINCTIVE = 3,
};

/* How many last components two paths share. `length` gets the length of those. */
static size_t shared_tail(const char *a, const char *b, size_t *length)
{
    const size_t a_length = strlen(a);
    const size_t b_length = strlen(b);
    size_t count = 0;
    *length = 0;
    for (size_t i = 1; i <= a_length && i <= b_length && a[a_length - i] == b[b_length - i]; i++) {
        if ((i == a_length || a[a_length - i - 1] == '/') &&
            (i == b_length || b[b_length - i - 1] == '/')) {
            count++;
            *length = i;
        }
    }
    return count;
}

struct guess guess_make(const struct dbgfs_source_file *named, const struct dbgfs_file *file)
{
    size_t length = 0;
    struct guess guess = {.file = file, .shared = shared_tail(named->place, file->name, &length)};
    guess.built_in = memory_check(strndup(named->place, strlen(named->place) - length));
    guess.found_in = memory_check(strndup(file->name, strlen(file->name) - length));
    guess.is_whole = !*guess.built_in;
    return guess;
}

void guess_clear(struct guess *guess)
{
    free(guess->built_in);
    free(guess->found_in);
}

/* A file of `code`, other than `except`, whose path shares at least `count` components. */
static const struct dbgfs_source_file *claimant(const struct dbgfs_sourcecode *code,
                                                const struct dbgfs_source_file *except,
                                                const char *path, size_t count)
{
    VECTOR_EACH(file, &code->files)
        if (file != except && shared_tail(file->place, path, &(size_t){0}) >= count)
            return file;
    return NULL;
}

static bool tree_holds(const struct guess *guess, const struct dbgfs_file *debug)
{
    if (dbgfs_file_is_root(guess->file))
        return text_after(debug->root_path, guess->found_in);
    return !dbgfs_file_is_root(debug) && digest_equal(&guess->file->parent, &debug->parent) &&
           text_after(debug->name, guess->found_in);
}

struct dbgfs_error *guess_is_backed(const struct hunt *hunt, const struct guess *guess,
                                    const struct dbgfs_sourcecode *rival, bool *is_backed)
{
    *is_backed =
        tree_holds(guess, &hunt->code->debug) && !(rival && tree_holds(guess, &rival->debug));
    size_t tried = 0;
    VECTOR_EACH(other, &hunt->code->files) {
        if (*is_backed || tried == MAX_WITNESSES)
            break;
        const char *rest = text_after(other->place, guess->built_in);
        if (!rest || other == hunt->file ||
            (*other->named.path == '/') != (*hunt->file->named.path == '/'))
            continue;
        AUTO_FREE char *path = text_format("%s%s", guess->found_in, rest);
        if (rival && claimant(rival, NULL, path, shared_tail(rest, path, &(size_t){0})))
            continue;
        tried++;
        const struct dbgfs_key key = {
            .kind = DBGFS_KEY_MEMBER,
            .name = path,
            .beside = dbgfs_file_is_root(guess->file) ? NULL : guess->file,
        };
        AUTO_FILE struct dbgfs_file witness = {0};
        struct dbgfs_error *error = dbgfs_find(hunt->resolver, &key, &witness);
        *is_backed = !error;
        dbgfs_error_catch(&error, DBGFS_ABSENT);
        TRY(error);
    }
    return NULL;
}

struct census {
    const struct hunt *hunt;
    struct dbgfs_files debug_files;
};

static void census_clear(struct census *census)
{
    dbgfs_files_clear(&census->debug_files);
}

/* Reading all of a distribution's packages would take too long for a program of the user's own. */
static void count_build(void *context, const char *hex, const struct dbgfs_file *file)
{
    (void)hex;
    struct census *census = context;
    const struct hunt *hunt = census->hunt;
    if (file->roles & DBGFS_DWARF &&
        (!install_path(file->name) || (install_path(hunt->code->debug.name) &&
                                       !hunt->resolver->sources.items[file->source]->is_optional)))
        VECTOR_PUSH(&census->debug_files, dbgfs_file_copy(file));
}

/* Whether the path means the same to every build. */
static bool is_anchored(const struct dbgfs_source_file *file)
{
    return *file->named.path == '/' && !path_below(file->place, "proc/self/cwd");
}

static struct dbgfs_error *check_rival(const struct hunt *hunt, const struct guess *guess,
                                       const struct dbgfs_sourcecode *rival)
{
    if (dbgfs_id_equal(&rival->debug.id, &hunt->code->debug.id))
        return NULL;
    const struct dbgfs_source_file *same =
        is_anchored(hunt->file) ? dbgfs_sourcecode_at(rival, hunt->file->place) : NULL;
    const struct dbgfs_source_file *other = claimant(rival, same, guess->file->name, guess->shared);
    if (!other)
        return NULL;
    bool is_backed = false;
    TRY(guess_is_backed(hunt, guess, rival, &is_backed));
    return is_backed ? NULL
                     : dbgfs_error_new(DBGFS_ABSENT, "%s: it may as well be %s of %s",
                                       guess->file->origin, other->named.path, rival->debug.origin);
}

struct dbgfs_error *guess_check_rivals(const struct hunt *hunt, const struct guess *guess)
{
    const struct dbgfs_source_file *sibling =
        claimant(hunt->code, hunt->file, guess->file->name, guess->shared + guess->is_whole);
    if (sibling)
        return dbgfs_error_new(DBGFS_ABSENT, "%s: it may as well be %s", guess->file->origin,
                               sibling->named.path);
    if (guess->shared >= DISTINCTIVE || (guess->is_whole && is_anchored(hunt->file)))
        return NULL;
    CLEANUP(census_clear) struct census census = {.hunt = hunt};
    TRY(dbgfs_list(hunt->resolver, DBGFS_BY_ID, "", count_build, &census));
    AUTO_BUILDS struct builds *builds = NULL;
    TRY(builds_open(hunt->resolver, &census.debug_files, &builds));
    VECTOR_EACH(rival, builds)
        TRY(check_rival(hunt, guess, *rival));
    return NULL;
}
