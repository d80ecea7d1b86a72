/* Source files in trees, tarballs and packages, which know nothing of builds. */
#include "sourcecode/check.h"

#include "base/path.h"
#include "source/source.h"
#include "sourcecode/rivals.h"

enum {
    /* Projects have their own <sys/types.h>, but no c++/12/vector. */
    SYSTEM_HEADER_COMPONENTS = 3
};

struct guesses {
    VECTOR_FIELDS(struct guess);
};

static void guesses_clear(struct guesses *guesses)
{
    VECTOR_EACH(guess, guesses)
        guess_clear(guess);
    free(guesses->items);
}

/* The files are in one array, in the order of the sources. */
static int likeliest_first(const void *a, const void *b)
{
    const struct guess *first = a;
    const struct guess *second = b;
    return COMPARE(second->shared, first->shared) ?: COMPARE(first->file, second->file);
}

static bool is_system_header(const char *place)
{
    return path_below(place, "usr/include") || path_below(place, "usr/local/include") ||
           path_below(place, "usr/lib");
}

/* Whether two directories end like "app-1.2/" and "app-1.3/". */
static bool are_other_versions(const char *a, const char *b)
{
    AUTO_FREE char *a_path = path_confine(a);
    AUTO_FREE char *b_path = path_confine(b);
    a = path_base(a_path);
    b = path_base(b_path);
    for (size_t i = 0; a[i] && a[i] == b[i]; i++) {
        const size_t a_length = strspn(a + i + 1, "0123456789.");
        const size_t b_length = strspn(b + i + 1, "0123456789.");
        if (a[i] == '-' && memchr(a + i + 1, '.', a_length) && memchr(b + i + 1, '.', b_length))
            return a_length != b_length || memcmp(a + i + 1, b + i + 1, a_length) != 0;
    }
    return false;
}

/* Whether the file is directly in a source, or in a tarball's one directory. */
static bool is_at_top(const struct hunt *hunt, const struct guess *guess)
{
    if (!dbgfs_file_is_root(guess->file))
        return strchr(guess->found_in, '/') == strrchr(guess->found_in, '/');
    const char *below =
        path_below(guess->file->name, hunt->resolver->sources.items[guess->file->source]->name);
    return below && !strchr(below, '/');
}

/* DBGFS_ABSENT unless the paths alone make the guess good. */
static struct dbgfs_error *check_path(const struct hunt *hunt, const struct guess *guess)
{
    const char *origin = guess->file->origin;
    if (is_filed_by_build(guess->file))
        return dbgfs_error_new(DBGFS_ABSENT, "%s: it belongs to another build", origin);
    if (strstr(guess->found_in, "usr/src/debug/") ||
        are_other_versions(guess->built_in, guess->found_in))
        return dbgfs_error_new(DBGFS_ABSENT, "%s: it is from another package or version", origin);
    if (guess->is_whole)
        return guess_check_rivals(hunt, guess);
    if (is_system_header(hunt->file->place) && guess->shared < SYSTEM_HEADER_COMPONENTS)
        return dbgfs_error_new(DBGFS_ABSENT, "%s: it is not the system's header", origin);
    bool is_enough = guess->shared > 1 || is_at_top(hunt, guess) ||
                     text_equal(guess->built_in, "proc/self/cwd/");
    if (!is_enough)
        TRY(guess_is_backed(hunt, guess, NULL, &is_enough));
    if (!is_enough)
        return dbgfs_error_new(
            DBGFS_ABSENT, "%s: only its name fits; if it is right, name its directory as a source",
            origin);
    return guess_check_rivals(hunt, guess);
}

/* Leaves `text` zeroed if the guess is not good enough. */
static struct dbgfs_error *open_unverified(struct hunt *hunt, const struct guess *guess,
                                           struct dbgfs_source_text *text)
{
    struct dbgfs_error *error = check_path(hunt, guess);
    if (error)
        return hunt_excuse(hunt, error);
    TRY(check_open(hunt, guess->file, TRUST_NONE, text));
    if (text->blob && check_is_edited(hunt, guess->file, text->blob)) {
        hunt_object(hunt, text->origin, "it was changed after %s was built",
                    hunt->code->debug.origin);
        dbgfs_source_text_clear(text);
    }
    return NULL;
}

/* Only the longest matches count: when they fail, a shorter one is no better. */
static struct dbgfs_error *take_longest(struct hunt *hunt, const struct guesses *guesses)
{
    AUTO_SOURCE_TEXT struct dbgfs_source_text chosen = {0};
    size_t longest = 0;
    VECTOR_EACH(guess, guesses) {
        if (guess->shared < longest)
            break;
        if (!is_filed_by_build(guess->file))
            longest = guess->shared;
        AUTO_SOURCE_TEXT struct dbgfs_source_text text = {0};
        TRY(open_unverified(hunt, guess, &text));
        bool agrees = true;
        if (text.blob && chosen.blob)
            TRY(source_texts_equal(&chosen, &text, &agrees));
        if (!agrees) {
            free(TAKE(hunt->objection));
            hunt_object(hunt, chosen.origin, "%s fits as well, and differs", text.origin);
            return NULL;
        }
        if (!chosen.blob)
            chosen = TAKE(text);
    }
    hunt->found = TAKE(chosen);
    return NULL;
}

struct dbgfs_error *hunt_trees(struct hunt *hunt)
{
    TRY(hunt_list_namesakes(hunt));
    CLEANUP(guesses_clear) struct guesses guesses = {0};
    VECTOR_EACH(namesake, &hunt->namesakes)
        if (!namesake->objection)
            VECTOR_PUSH(&guesses, guess_make(hunt->file, &namesake->file));
    VECTOR_SORT(&guesses, likeliest_first);
    if (!hunt->file->named.has_md5)
        return take_longest(hunt, &guesses);
    VECTOR_EACH(guess, &guesses)
        if (!hunt->found.blob)
            TRY(check_open(hunt, guess->file, TRUST_NONE, &hunt->found));
    return NULL;
}
