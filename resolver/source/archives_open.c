#include "source/archives.h"

#include "format/sniff.h"
#include "source/ranges.h"
#include "unpack/recording.h"

enum {
    SMALL_SIZE = 512 << 10 /* Up to this, one request costs less than the bytes that it spares. */
};

struct digest archives_key(const struct site *site, const char *path,
                           const struct remote_info *info)
{
    struct hasher hasher = site_hasher(site, "archive", path);
    hasher_add_number(&hasher, info->size);
    hasher_add_text(&hasher, info->version);
    return hasher_finish(&hasher);
}

static struct dbgfs_error *name_download(const struct site *site, const char *path,
                                         struct remote_info info, struct extent contents,
                                         struct digest *key)
{
    if (archives_has_version(&info)) {
        *key = archives_key(site, path, &info);
        return NULL;
    }
    struct hasher hasher = site_hasher(site, "contents", path);
    TRY(extent_pour(contents, hasher_sink, &hasher));
    *key = hasher_finish(&hasher);
    return NULL;
}

struct dbgfs_error *archives_download(struct site *site, const char *path, const struct root *root,
                                      struct dbgfs_blob **blob)
{
    struct dbgfs_resolver *resolver = site->source->resolver;
    AUTO_FREE char *name = site_root_path(site, path);
    AUTO_DRAFT struct draft draft = {0};
    TRY(draft_start(resolver->cache, &draft));
    struct transfer transfer = transfer_of(resolver, name);
    TRANSFERRING(&transfer);
    struct remote_info info;
    TRY(transfer_error(remote_download(site->remote, path, draft.fd, &transfer.watch, &info)));
    struct extent contents;
    TRY(extent_of_file(draft.fd, &contents));
    site->received += contents.size;
    /* A server may tell the size in answer to HEAD alone. */
    if (root)
        info.size = contents.size;
    struct digest key;
    TRY(name_download(site, path, info, contents, &key));
    return draft_commit(resolver->cache, &draft, key, blob);
}

static struct dbgfs_error *open_whole(struct site *site, const char *path, const struct root *root,
                                      struct dbgfs_blob **blob)
{
    struct dbgfs_resolver *resolver = site->source->resolver;
    const struct digest job = site_key(site, "whole", path);
    AUTO_CLAIM struct claim *claim = claim_take(
        &resolver->claims, &job, true, text_format("fetching from %s", site->source->name));
    if ((*blob = cache_get(resolver->cache, &root->key)))
        return NULL;
    if (resolver->options->offline)
        return site_refuse_offline(site, root->path);
    struct dbgfs_error *error = archives_download(site, path, root, blob);
    if (dbgfs_error_catch(&error, DBGFS_ABSENT) ||
        (!error && !digest_equal(&(*blob)->identity, &root->key))) {
        dbgfs_blob_release(TAKE(*blob));
        site->has_listed = false;
        source_expire(site->source);
        return dbgfs_error_new(DBGFS_STALE, "changed on the server");
    }
    return site_blame(site, path, error);
}

/* DBGFS_ABSENT for a stream, which is read from end to end anyway. */
static struct dbgfs_error *check_seekable(struct dbgfs_blob *blob)
{
    struct sniffed sniffed;
    TRY(sniff_extent(blob->extent, &sniffed));
    if (sniffed.content != CONTENT_COMPRESSED)
        return NULL;
    struct recording *recording = NULL;
    struct dbgfs_error *error = sniffed.codec == CODEC_ZSTD
                                    ? recording_of_blob(blob, &recording)
                                    : dbgfs_error_new(DBGFS_ABSENT, "not a recording");
    if (dbgfs_error_is_damage(error))
        dbgfs_error_free(TAKE(error)); /* Whoever reads it will say. */
    return error;
}

struct dbgfs_error *archives_open(struct site *site, const char *root_path,
                                  struct dbgfs_blob **blob)
{
    struct root root;
    if (!site_find_root(site, root_path, &root))
        return dbgfs_error_new(DBGFS_STALE, "no longer on the server");
    if ((*blob = cache_get(site->source->resolver->cache, &root.key)))
        return NULL;
    const char *path = site_relative_path(site, root_path);
    root.path = (char *)root_path;
    if (root.size > SMALL_SIZE) {
        AUTO_BLOB struct dbgfs_blob *ranged = NULL;
        struct dbgfs_error *error = ranges_open(site, path, &root, &ranged);
        if (!error)
            error = check_seekable(ranged);
        if (!error)
            *blob = TAKE(ranged);
        if (!dbgfs_error_catch(&error, DBGFS_ABSENT))
            return error;
    }
    return open_whole(site, path, &root, blob);
}
