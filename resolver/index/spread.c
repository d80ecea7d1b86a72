#include "index/spread.h"

#include "base/parallel.h"
#include "state.h"
#include "unpack/piecework.h"

#include <fcntl.h>

struct spread {
    struct reader reader;
    struct dbgfs_resolver *resolver;
    struct dbgfs_file file;
    struct piecework *work;
    struct draft draft;
    int fd;              /* Of the draft, for readers, who may outlast it. */
    struct claim *claim; /* It shows the work in the status. */
};

static struct dbgfs_error *read_when_decoded(struct reader *reader, uint64_t offset, void *bytes,
                                             size_t size)
{
    const struct spread *spread = (struct spread *)reader;
    TRY(dbgfs_error_wrap(piecework_await(spread->work, offset, size), "%s", spread->file.origin));
    return extent_read((struct extent){.fd = spread->fd, .size = spread->file.size}, offset, bytes,
                       size);
}

static void destroy(struct reader *reader)
{
    struct spread *spread = (struct spread *)reader;
    dbgfs_file_clear(&spread->file);
    piecework_destroy(spread->work);
    draft_discard(&spread->draft);
    file_close(&spread->fd);
    free(spread);
}

static struct dbgfs_error *start_draft(struct spread *spread)
{
    TRY(draft_start(spread->resolver->cache, &spread->draft));
    spread->fd = fcntl(spread->draft.fd, F_DUPFD_CLOEXEC, 0);
    return spread->fd >= 0 && ftruncate(spread->fd, (off_t)spread->file.size) == 0
               ? NULL
               : dbgfs_error_errno("cannot write");
}

static struct dbgfs_error *fill_cache(struct spread *spread, struct dbgfs_blob **blob)
{
    struct dbgfs_resolver *resolver = spread->resolver;
    TRY(piecework_run(spread->work, spread->draft.fd, &resolver->unpacked_bytes));
    return draft_commit(resolver->cache, &spread->draft, spread->file.key, blob);
}

struct dbgfs_blob *early_member_get(struct early_member *early, const struct digest *key)
{
    LOCK(&early->lock);
    return early->blob && digest_equal(&early->blob->identity, key) ? dbgfs_blob_hold(early->blob)
                                                                    : NULL;
}

static bool early_member_replace(struct early_member *early, const struct dbgfs_blob *old,
                                 struct dbgfs_blob *new)
{
    LOCK(&early->lock);
    if (early->blob != old)
        return false;
    early->blob = new;
    return true;
}

static void *fill_behind(void *context)
{
    AUTO_BLOB struct dbgfs_blob *early = context;
    struct spread *spread = (struct spread *)early->reader;
    AUTO_CLAIM struct claim *claim = TAKE(spread->claim);
    struct dbgfs_error *error = fill_cache(spread, NULL);
    spread->file.roles = 0;
    if (dbgfs_error_is_damage(error))
        dbgfs_error_free(resolver_blame(spread->resolver, &spread->file, error->message, true));
    dbgfs_error_free(error);
    early_member_replace(&spread->resolver->early, early, NULL);
    return NULL;
}

struct dbgfs_error *spread_unpack(struct dbgfs_resolver *resolver, struct dbgfs_blob *outer,
                                  const struct dbgfs_file *file, struct dbgfs_blob **blob)
{
    struct piecework *work = file->decoded_offset > 0 && !outer->extent.reader
                                 ? piecework_create(outer, file->decoded_offset, file->size)
                                 : NULL;
    if (!work)
        return NULL;
    struct spread *spread = NEW(struct spread);
    *spread = (struct spread){.reader = {read_when_decoded, destroy},
                              .resolver = resolver,
                              .file = dbgfs_file_copy(file),
                              .work = work,
                              .fd = -1};
    AUTO_BLOB struct dbgfs_blob *early =
        dbgfs_blob_of_reader(&spread->reader, file->size, file->key);
    TRY(start_draft(spread));
    if (!resolver->options->serves_early || !early_member_replace(&resolver->early, NULL, early))
        return fill_cache(spread, blob);

    spread->claim = claim_take(&resolver->claims, &(struct digest){0}, true,
                               text_format("unpacking %s", file->origin));
    pthread_t thread;
    if (dbgfs_failed(thread_start(&thread, fill_behind, dbgfs_blob_hold(early))))
        fill_behind(early);
    else
        pthread_detach(thread);
    *blob = TAKE(early);
    return NULL;
}
