#include "closure/part.h"

#include "format/likeness.h"

struct dbgfs_part *part_add(struct dbgfs_module *module, enum dbgfs_part_kind kind,
                            const struct dbgfs_id *id, const char *name)
{
    VECTOR_PUSH(
        &module->parts,
        (struct dbgfs_part){.kind = kind, .id = *id, .name = name ? text_copy(name) : NULL});
    return &module->parts.items[module->parts.count - 1];
}

void part_clear(struct dbgfs_part *part)
{
    free(part->name);
    free(part->failure);
    dbgfs_file_clear(&part->file);
    dbgfs_candidates_clear(&part->rejected);
}

static bool is_other_build(struct dbgfs_resolver *resolver, const struct dbgfs_file *a,
                           const struct dbgfs_file *b)
{
    AUTO_BLOB struct dbgfs_blob *first = NULL;
    AUTO_BLOB struct dbgfs_blob *second = NULL;
    bool differ = false;
    return !dbgfs_failed(dbgfs_open(resolver, a, DBGFS_ORIGINAL, &first)) &&
           !dbgfs_failed(dbgfs_open(resolver, b, DBGFS_ORIGINAL, &second)) &&
           !dbgfs_failed(builds_differ(first->extent, second->extent, &differ)) && differ;
}

static void reject(struct dbgfs_part *part, struct dbgfs_candidate *candidate)
{
    VECTOR_EACH(known, &part->rejected)
        if (text_equal(known->file.origin, candidate->file.origin))
            return;
    VECTOR_PUSH(&part->rejected, TAKE(*candidate));
}

static struct dbgfs_error *seek_all(struct dbgfs_resolver *resolver, const struct dbgfs_key *key,
                                    struct dbgfs_part *part)
{
    AUTO_CANDIDATES struct dbgfs_candidates candidates = {0};
    TRY(dbgfs_find_all(resolver, key, &candidates));
    VECTOR_EACH(candidate, &candidates) {
        if (candidate->file.roles & DBGFS_LINK ||
            (part->is_found && digest_equal(&candidate->file.key, &part->file.key)))
            continue;
        if (!candidate->objection && part->is_found && key->kind != DBGFS_KEY_UNIT &&
            is_other_build(resolver, &part->file, &candidate->file))
            candidate->objection =
                text_copy("a clash: it has the same ID but other contents, and comes later");
        if (candidate->objection)
            reject(part, candidate);
    }
    return NULL;
}

void part_seek(struct dbgfs_resolver *resolver, const struct dbgfs_key *key, bool is_thorough,
               struct dbgfs_part *part)
{
    if (part->is_found)
        return;
    /* Only opening a file shows damage inside its sections. */
    AUTO_BLOB struct dbgfs_blob *blob = NULL;
    struct dbgfs_error *error = is_thorough && part->kind == DBGFS_PART_DEBUGINFO
                                    ? dbgfs_get(resolver, key, DBGFS_READY, &part->file, &blob)
                                    : dbgfs_find(resolver, key, &part->file);
    part->is_found = !error;
    dbgfs_error_catch(&error, DBGFS_ABSENT);
    if (!error && is_thorough && !(part->is_found && key->kind == DBGFS_KEY_UNIT))
        error = seek_all(resolver, key, part);
    if (error && !part->failure)
        part->failure = TAKE(error->message);
    dbgfs_error_free(error);
}

void part_note_namesakes(struct dbgfs_resolver *resolver, const char *name, struct dbgfs_part *part)
{
    const struct dbgfs_key key = {.kind = DBGFS_KEY_NAME, .name = name};
    AUTO_CANDIDATES struct dbgfs_candidates candidates = {0};
    dbgfs_error_free(dbgfs_find_all(resolver, &key, &candidates));
    VECTOR_EACH(candidate, &candidates) {
        const struct dbgfs_file *file = &candidate->file;
        if (file->roles & DBGFS_LINK)
            continue;
        if (!candidate->objection && file->roles & DBGFS_PACKAGE)
            candidate->objection = text_copy("stale: this package lacks the unit");
        else if (!candidate->objection)
            candidate->objection =
                text_format("stale: it is from another build, with %s%s",
                            file->id.size ? "ID " : "no ID", dbgfs_id_format(&file->id).hex);
        reject(part, candidate);
    }
}

void part_forget(struct dbgfs_part *part, const struct dbgfs_file *file)
{
    AUTO_CANDIDATES struct dbgfs_candidates all = TAKE(part->rejected);
    VECTOR_EACH(candidate, &all)
        if (!digest_equal(&candidate->file.key, &file->key))
            VECTOR_PUSH(&part->rejected, TAKE(*candidate));
}
