#include "sourcecode/rivals.h"

#include "base/path.h"
#include "sourcecode/builds.h"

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

/* The files whose places share at least `count` last components with `path`, and at least one. */
static struct ends claimants(const struct ends *ends, const char *path, size_t count)
{
    const char *slash = strrchr(path, '/');
    for (; count > 1 && slash; count--)
        slash = memrchr(path, '/', (size_t)(slash - path));
    return count > 1 ? (struct ends){0} : ends_with(ends, slash ? slash + 1 : path);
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
        if (rival && ends_with(&rival->ends, rest).count > 0)
            continue;
        AUTO_FREE char *path = text_format("%s%s", guess->found_in, rest);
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

/* Whether the path means the same to every build. */
static bool is_anchored(const struct dbgfs_source_file *file)
{
    return *file->named.path == '/' && !path_below(file->place, "proc/self/cwd");
}

static struct dbgfs_error *check_rival(const struct hunt *hunt, const struct guess *guess,
                                       const struct end *rival)
{
    if (dbgfs_id_equal(&rival->code->debug.id, &hunt->code->debug.id) ||
        (is_anchored(hunt->file) && text_equal(rival->file->place, hunt->file->place)))
        return NULL;
    bool is_backed = false;
    TRY(guess_is_backed(hunt, guess, rival->code, &is_backed));
    return is_backed ? NULL
                     : dbgfs_error_new(DBGFS_ABSENT, "%s: it may as well be %s of %s",
                                       guess->file->origin, rival->file->named.path,
                                       rival->code->debug.origin);
}

struct dbgfs_error *guess_check_rivals(const struct hunt *hunt, const struct guess *guess)
{
    const char *path = guess->file->name;
    const struct ends siblings =
        claimants(&hunt->code->ends, path, guess->shared + guess->is_whole);
    VECTOR_EACH(sibling, &siblings)
        if (sibling->file != hunt->file)
            return dbgfs_error_new(DBGFS_ABSENT, "%s: it may as well be %s", guess->file->origin,
                                   sibling->file->named.path);
    if (guess->shared >= DISTINCTIVE || (guess->is_whole && is_anchored(hunt->file)))
        return NULL;
    AUTO_BUILDS struct builds *builds = NULL;
    TRY(builds_open_rivals(hunt->resolver, &hunt->code->debug, &builds));
    const struct ends rivals = claimants(&builds->ends, path, guess->shared);
    VECTOR_EACH(rival, &rivals)
        TRY(check_rival(hunt, guess, rival));
    return NULL;
}
