/* One split unit as a loose file. */
#include "derive/derive.h"

#include "dbgfs/units.h"
#include "format/split/dwo.h"
#include "index/extract.h"

enum {
    VERSION = 1
};

/* Kept with a package's blob, since its units are asked for one after another. */
struct cutter {
    struct elf elf;
    struct dwo_source *source;
};

struct cut {
    const struct dbgfs_file *file;
    uint64_t id;
};

struct dbgfs_error *dbgfs_find_unit(struct dbgfs_resolver *resolver,
                                    const struct skeleton *skeleton, struct dbgfs_file *file)
{
    const struct dbgfs_key key = {
        .kind = DBGFS_KEY_UNIT, .id = dbgfs_unit_id(skeleton), .name = skeleton->name};
    return dbgfs_find(resolver, &key, file);
}

static void cutter_destroy(void *context)
{
    struct cutter *cutter = context;
    if (cutter->source)
        dwo_source_destroy(cutter->source);
    elf_close(&cutter->elf);
    free(cutter);
}

static struct dbgfs_error *cutter_of(struct dbgfs_blob *blob, struct cutter **cutter)
{
    LOCK(&blob->lock);
    if (!blob->contents) {
        struct cutter *new = NEW(struct cutter);
        struct dbgfs_error *error = elf_open(blob->extent, &new->elf);
        if (error) {
            cutter_destroy(new);
            return error;
        }
        new->source = dwo_source_create(&new->elf);
        blob->contents = new;
        blob->destroy_contents = cutter_destroy;
    }
    *cutter = blob->contents;
    return NULL;
}

static struct dbgfs_error *write_unit(struct dbgfs_resolver *resolver, void *context, int fd)
{
    const struct cut *cut = context;
    AUTO_BLOB struct dbgfs_blob *blob = recent_blob(&resolver->recent, &cut->file->key);
    if (!blob)
        TRY(extract(resolver, cut->file, &blob));
    if (cut->file->roles & DBGFS_PACKAGE)
        recent_keep(&resolver->recent, blob);
    struct cutter *cutter = NULL;
    TRY(cutter_of(blob, &cutter));
    TRY(dwo_write(cutter->source, cut->id, fd));
    return dbgfs_blob_check(blob);
}

static struct dbgfs_error *open_from(struct dbgfs_resolver *resolver, const struct dbgfs_file *file,
                                     const struct dbgfs_id *id, struct dbgfs_blob **blob)
{
    if (!(file->roles & (DBGFS_NEEDS_CUTTING | DBGFS_HAS_SCRIPTS)))
        return dbgfs_open(resolver, file, DBGFS_ORIGINAL, blob);
    struct cursor number = cursor_over(id->bytes, id->size, ORDER_BIG);
    struct cut cut = {file, cursor_u64(&number)};
    struct hasher identity = derivation_start("dwo", VERSION);
    derivation_add_input(&identity, &file->key);
    hasher_add_number(&identity, cut.id);
    struct dbgfs_error *error =
        derive(resolver, &identity, "taking a unit from", file->origin, write_unit, &cut, blob);
    if (dbgfs_error_is_damage(error))
        dbgfs_error_free(resolver_blame(resolver, file, error->message, false));
    return dbgfs_error_wrap(error, "%s", file->origin);
}

struct dbgfs_error *dbgfs_open_unit(struct dbgfs_resolver *resolver, const struct dbgfs_id *id,
                                    struct dbgfs_blob **blob)
{
    const struct dbgfs_key key = {.kind = DBGFS_KEY_UNIT, .id = *id};
    AUTO_FILE struct dbgfs_file first = {0};
    TRY(dbgfs_find(resolver, &key, &first));
    struct dbgfs_error *error = open_from(resolver, &first, id, blob);
    AUTO_CANDIDATES struct dbgfs_candidates others = {0};
    if (error)
        dbgfs_error_free(dbgfs_find_all(resolver, &key, &others));
    VECTOR_EACH(other, &others) {
        if (error && !other->objection && !digest_equal(&other->file.key, &first.key) &&
            !dbgfs_failed(open_from(resolver, &other->file, id, blob)))
            dbgfs_error_free(TAKE(error));
    }
    return error;
}
