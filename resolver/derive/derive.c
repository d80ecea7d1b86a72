#include "derive/derive.h"

#include "dbgfs/remote.h"
#include "index/extract.h"
#include "source/source.h"

enum {
    MAX_ATTEMPTS = 4
};

static form_opener *const forms[] = {
    [DBGFS_ORIGINAL] = extract,
    [DBGFS_READY] = open_ready,
    [DBGFS_AS_DWP] = open_dwp,
    [DBGFS_AS_GSYM] = open_gsym,
};

struct hasher derivation_start(const char *name, unsigned version)
{
    struct hasher hasher = hasher_start();
    hasher_add_text(&hasher, name);
    hasher_add_number(&hasher, version);
    return hasher;
}

void derivation_add_input(struct hasher *hasher, const struct digest *input)
{
    hasher_add(hasher, input, sizeof *input);
}

struct dbgfs_error *derive(struct dbgfs_resolver *resolver, struct hasher *identity,
                           const char *what, const char *subject, derivation *write, void *context,
                           struct dbgfs_blob **blob)
{
    const struct digest key = hasher_finish(identity);
    if ((*blob = cache_get(resolver->cache, &key)))
        return NULL;
    AUTO_CLAIM struct claim *claim =
        claim_take(&resolver->claims, &key, true, text_format("%s %s", what, subject));
    if ((*blob = cache_get(resolver->cache, &key)))
        return NULL;
    AUTO_DRAFT struct draft draft = {0};
    TRY(draft_start(resolver->cache, &draft));
    TRY(write(resolver, context, draft.fd));
    return draft_commit(resolver->cache, &draft, key, blob);
}

struct dbgfs_error *dbgfs_open(struct dbgfs_resolver *resolver, const struct dbgfs_file *file,
                               enum dbgfs_form form, struct dbgfs_blob **blob)
{
    struct dbgfs_error *error = forms[form](resolver, file, blob);
    if (error && error->code == DBGFS_STALE)
        source_expire(resolver->sources.items[file->source]);
    /* Only the first two forms fail by this file's fault alone, so that another should be found. */
    AUTO_FILE struct dbgfs_file blamed = dbgfs_file_copy(file);
    blamed.roles = form == DBGFS_READY ? file->roles | DBGFS_UNPREPARABLE : 0;
    if (dbgfs_error_is_damage(error) && !(form == DBGFS_READY && file->roles & DBGFS_UNPREPARABLE))
        dbgfs_error_free(resolver_blame(resolver, &blamed, error->message, form <= DBGFS_READY));
    return dbgfs_error_wrap(error, "%s", file->origin);
}

struct dbgfs_error *dbgfs_get(struct dbgfs_resolver *resolver, const struct dbgfs_key *key,
                              enum dbgfs_form form, struct dbgfs_file *file,
                              struct dbgfs_blob **blob)
{
    for (int attempt = 1;; attempt++) {
        AUTO_FILE struct dbgfs_file found = {0};
        TRY(dbgfs_find(resolver, key, &found));
        TRY(dbgfs_follow(resolver, &found));
        struct dbgfs_error *error = dbgfs_open(resolver, &found, form, blob);
        if (!error && file)
            *file = TAKE(found);
        const bool may_pass = error && (error->code == DBGFS_STALE ||
                                        (dbgfs_error_is_damage(error) && form <= DBGFS_READY));
        if (!may_pass || attempt == MAX_ATTEMPTS)
            return error;
        dbgfs_error_free(error);
    }
}

struct dbgfs_error *dbgfs_program_of(struct dbgfs_resolver *resolver, const struct dbgfs_file *file,
                                     struct dbgfs_program *program)
{
    AUTO_BLOB struct dbgfs_blob *blob = NULL;
    TRY(extract(resolver, file, &blob));
    TRY(dbgfs_program_read(blob->extent, program));
    dbgfs_expect_units(resolver, program);
    return NULL;
}
