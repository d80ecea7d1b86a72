#include "pack/packing.h"

void packing_clear(struct packing *packing)
{
    manifest_clear(&packing->manifest);
    VECTOR_EACH(blob, &packing->blobs)
        dbgfs_blob_release(*blob);
    free(packing->blobs.items);
    json_decref(packing->indexes);
    VECTOR_EACH(spool, &packing->spools)
        output_file_close(spool);
    free(packing->spools.items);
    free(packing->spool_path);
}

struct dbgfs_error *packing_spool(struct packing *packing, int *fd)
{
    struct output_file spool = {0};
    TRY(output_file_start(packing->spool_path, 0600, &spool));
    VECTOR_PUSH(&packing->spools, spool);
    *fd = spool.fd;
    return NULL;
}

static size_t index_of(const struct packing *packing, const struct dbgfs_blob *blob)
{
    const json_t *index = json_object_get(packing->indexes, digest_format(&blob->identity).hex);
    return index ? (size_t)json_integer_value(index) : NO_MEMBER;
}

size_t packing_add_blob(struct packing *packing, struct dbgfs_blob *blob, enum member_role role,
                        const char *path)
{
    size_t index = index_of(packing, blob);
    if (index == NO_MEMBER) {
        index = packing->blobs.count;
        json_object_set_new(packing->indexes, digest_format(&blob->identity).hex,
                            json_integer((json_int_t)index));
        VECTOR_PUSH(&packing->blobs, dbgfs_blob_hold(blob));
        VECTOR_PUSH(&packing->manifest.members, (struct member){.path = text_copy(path)});
    }
    packing->manifest.members.items[index].roles |= role;
    return index;
}

struct dbgfs_error *packing_add_source(struct packing *packing, struct dbgfs_blob *blob,
                                       const char *path, size_t *index)
{
    if ((*index = index_of(packing, blob)) != NO_MEMBER)
        return NULL;
    struct file_position *spool = &packing->source_spool;
    if (spool->fd < 0)
        TRY(packing_spool(packing, &spool->fd));
    const struct extent place = {spool->fd, spool->offset, blob->extent.size, NULL};
    TRY(dbgfs_error_wrap(extent_pour(blob->extent, file_sink, spool), "%s", path));
    TRY(dbgfs_error_wrap(dbgfs_blob_check(blob), "%s", path));
    AUTO_BLOB struct dbgfs_blob *copy = dbgfs_blob_within(NULL, place, blob->identity);
    *index = packing_add_blob(packing, copy, ROLE_SOURCE, path);
    return NULL;
}

void packing_add_gap(struct packing *packing, enum member_role role, const char *path,
                     const struct dbgfs_id *id, const char *reason)
{
    VECTOR_PUSH(&packing->manifest.missing,
                (struct recorded_gap){role, text_copy(path), id ? *id : (struct dbgfs_id){0},
                                      text_copy(reason)});
}

struct meter {
    uint64_t size; /* Of all members. */
    uint64_t percent;
};

static struct dbgfs_error *report_progress(void *context, uint64_t done, uint64_t total)
{
    struct meter *meter = context;
    const uint64_t percent = total > 0 ? 100 * done / total : 100;
    if (percent != meter->percent)
        show_progress("packing", meter->size * percent / 100, meter->size);
    meter->percent = percent;
    return NULL;
}

struct dbgfs_error *packing_write(struct packing *packing, int fd)
{
    AUTO_VECTOR VECTOR(struct extent) contents = {0};
    struct meter meter = {0};
    VECTOR_EACH(blob, &packing->blobs) {
        VECTOR_PUSH(&contents, (*blob)->extent);
        meter.size += (*blob)->extent.size;
    }
    const struct progress progress = {report_progress, &meter};
    struct dbgfs_error *error = recording_write(&packing->manifest, contents.items, fd, &progress);
    show_progress(NULL, 0, 0);
    for (size_t i = 0; i < packing->blobs.count && !error; i++)
        error = dbgfs_error_wrap(dbgfs_blob_check(packing->blobs.items[i]), "%s",
                                 packing->manifest.members.items[i].path);
    return error;
}
