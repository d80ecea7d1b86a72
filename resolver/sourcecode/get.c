/* Finding one source file: where it is filed under its build, by its path, or on a server. */
#include "sourcecode/hunt.h"

#include "base/path.h"

enum {
    MAX_ATTEMPTS = 3
};

static hunt_step *const steps[] = {
    hunt_own_recording, hunt_recordings, hunt_exports, hunt_client_caches, hunt_trees, hunt_stores,
};

void dbgfs_source_text_clear(struct dbgfs_source_text *text)
{
    dbgfs_blob_release(text->blob);
    free(text->origin);
    *text = (struct dbgfs_source_text){0};
}

static struct dbgfs_error *digest_of(const struct dbgfs_blob *blob, struct digest *digest)
{
    struct hasher hasher = hasher_start();
    TRY(extent_pour(blob->extent, hasher_sink, &hasher));
    *digest = hasher_finish(&hasher);
    return NULL;
}

struct dbgfs_error *source_texts_equal(const struct dbgfs_source_text *a,
                                       const struct dbgfs_source_text *b, bool *are_equal)
{
    *are_equal = digest_equal(&a->blob->identity, &b->blob->identity);
    if (*are_equal || a->blob->extent.size != b->blob->extent.size)
        return NULL;
    struct digest first;
    struct digest second;
    TRY(digest_of(a->blob, &first));
    TRY(digest_of(b->blob, &second));
    *are_equal = digest_equal(&first, &second);
    return NULL;
}

struct dbgfs_error *hunt_list_namesakes(struct hunt *hunt)
{
    if (hunt->has_namesakes)
        return NULL;
    hunt->has_namesakes = true;
    const struct dbgfs_key key = {.kind = DBGFS_KEY_MEMBER, .name = path_base(hunt->file->place)};
    return dbgfs_find_all(hunt->resolver, &key, &hunt->namesakes);
}

void hunt_object(struct hunt *hunt, const char *origin, const char *format, ...)
{
    AUTO_FREE char *reason = TEXT_FORMAT_ARGUMENTS(format);
    if (!hunt->objection)
        hunt->objection = text_format("%s: %s", origin, reason);
}

struct dbgfs_error *hunt_excuse(struct hunt *hunt, struct dbgfs_error *error)
{
    if (!error || (error->code != DBGFS_ABSENT && !dbgfs_error_is_damage(error)))
        return error;
    if (!hunt->objection)
        hunt->objection = TAKE(error->message);
    dbgfs_error_free(error);
    return NULL;
}

static void hunt_clear(struct hunt *hunt)
{
    dbgfs_candidates_clear(&hunt->namesakes);
    dbgfs_source_text_clear(&hunt->found);
    free(hunt->objection);
}

static struct dbgfs_error *hunt_run(struct hunt *hunt)
{
    if (hunt->file->named.is_ambiguous)
        return dbgfs_error_new(DBGFS_ABSENT, "the build has two different files at this path");
    for (size_t i = 0; i < COUNT_OF(steps) && !hunt->found.blob; i++)
        TRY(steps[i](hunt));
    if (hunt->found.blob)
        return NULL;
    return hunt->objection ? dbgfs_error_new(DBGFS_ABSENT, "passed over %s", hunt->objection)
                           : dbgfs_error_new(DBGFS_ABSENT, "not in any source");
}

struct dbgfs_error *dbgfs_sourcecode_get(struct dbgfs_resolver *resolver,
                                         const struct dbgfs_sourcecode *code,
                                         const struct dbgfs_source_file *file,
                                         enum dbgfs_reach reach, struct dbgfs_source_text *text)
{
    for (int attempt = 1;; attempt++) {
        CLEANUP(hunt_clear)
        struct hunt hunt = {.resolver = resolver, .code = code, .file = file, .reach = reach};
        struct dbgfs_error *error = hunt_run(&hunt);
        if (!error)
            *text = TAKE(hunt.found);
        if (attempt == MAX_ATTEMPTS || !dbgfs_error_catch(&error, DBGFS_STALE))
            return error;
    }
}
