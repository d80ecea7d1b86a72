#include "index/extract.h"

#include "index/spread.h"
#include "source/source.h"
#include "unpack/recording.h"
#include "unpack/unpack.h"

#include <assert.h>
#include <isa-l/crc.h>
#include <sys/param.h>

enum {
    MAX_NEIGHBOURS_SIZE = 256 << 20,
    MAX_SHARED_SIZE = 32 << 20, /* A larger file has a pass to itself, and holds nobody up. */
    MIN_REACH = 16,             /* In members, or else in MiB of a stream. */
    MIB = 1 << 20,
};

struct unpacking {
    struct dbgfs_resolver *resolver;
    struct file_position position;
    uint32_t crc;
};

static struct dbgfs_error *take_bytes(void *context, const void *bytes, size_t size)
{
    struct unpacking *unpacking = context;
    unpacking->resolver->unpacked_bytes += size;
    unpacking->crc = crc32_gzip_refl(unpacking->crc, bytes, size);
    return sparse_file_sink(&unpacking->position, bytes, size);
}

static struct dbgfs_error *unpack_entry(struct dbgfs_resolver *resolver, struct unpacker *unpacker,
                                        const struct dbgfs_file *file, struct dbgfs_blob **blob)
{
    AUTO_DRAFT struct draft draft = {0};
    TRY(draft_start(resolver->cache, &draft));
    struct unpacking unpacking = {resolver, {draft.fd, 0}, 0};
    draft.crc = &unpacking.crc;
    struct dbgfs_error *error = unpacker_pour(unpacker, take_bytes, &unpacking);
    /* What there is of a core or an archive is still worth having. */
    if (file->roles & (DBGFS_CORE | DBGFS_CONTAINER))
        dbgfs_error_catch(&error, DBGFS_TRUNCATED);
    TRY(error);
    TRY(dbgfs_blob_check(unpacker->container));
    return draft_commit(resolver->cache, &draft, file->key, blob);
}

static bool is_neighbour(const struct dbgfs_resolver *resolver, const struct dbgfs_file *wanted,
                         const struct dbgfs_file *other)
{
    const unsigned useful = DBGFS_DWARF | DBGFS_SUPPLEMENT | DBGFS_UNITS | DBGFS_PLAIN;
    return other->data_offset == DBGFS_PACKED && other->roles & wanted->roles & useful &&
           !cache_has(resolver->cache, &other->key);
}

/*
 * Reaching a member means passing those before it. When that happens again, those are kept, and as
 * many after it, so that reading all the members in any order takes only a few passes.
 */
static struct dbgfs_error *choose_neighbours(struct dbgfs_resolver *resolver,
                                             const struct unpacker *unpacker,
                                             const struct dbgfs_file *container,
                                             const struct dbgfs_file *wanted,
                                             struct dbgfs_files *chosen)
{
    AUTO_FILES struct dbgfs_files members = {0};
    TRY(catalog_members(resolver->catalog, container, &members));
    const bool by_offset = unpacker->stream != NULL;
    const uint64_t here = by_offset ? wanted->place.offset : wanted->place.ordinal;
    const uint64_t behind = unpacker_distance(unpacker, wanted->place);
    const uint64_t ahead = MAX(behind, by_offset ? MIB : MIN_REACH);
    const uint64_t allowance = MIN(cache_limit(resolver->cache) / 8, MAX_NEIGHBOURS_SIZE);
    size_t first = 0;
    while (first < members.count && members.items[first].place.ordinal < wanted->place.ordinal)
        first++;
    for (uint64_t size = 0; first > 0 && (size += members.items[first - 1].size) < allowance / 2;)
        first--;
    uint64_t size = 0;
    for (size_t i = first; i < members.count; i++) {
        struct dbgfs_file *other = &members.items[i];
        const uint64_t there = by_offset ? other->place.offset : other->place.ordinal;
        if (other->place.ordinal == wanted->place.ordinal) {
            VECTOR_PUSH(chosen, TAKE(*other));
        } else if (there + behind >= here && there <= here + ahead &&
                   size + other->size <= allowance && is_neighbour(resolver, wanted, other)) {
            size += other->size;
            VECTOR_PUSH(chosen, TAKE(*other));
        }
    }
    return NULL;
}

static struct dbgfs_error *unpack_chosen(struct dbgfs_resolver *resolver, struct unpacker *unpacker,
                                         const struct dbgfs_files *chosen,
                                         const struct dbgfs_file *wanted, struct dbgfs_blob **blob)
{
    const struct dbgfs_file *last = &chosen->items[chosen->count - 1];
    unpacker_seek(unpacker, chosen->items[0].place);
    if (unpacker->stream && last->size > 0)
        stream_expect_end(unpacker->stream, last->place.offset + last->size + SNIFF_SIZE);
    VECTOR_EACH(file, chosen) {
        struct entry entry;
        do
            TRY(unpacker_next(unpacker, &entry));
        while (entry.name && entry.place.ordinal < file->place.ordinal);
        if (!entry.name || entry.place.ordinal != file->place.ordinal ||
            entry.data_offset != DBGFS_PACKED)
            break;
        struct dbgfs_error *error = unpack_entry(
            resolver, unpacker, file, digest_equal(&file->key, &wanted->key) ? blob : NULL);
        if (error && digest_equal(&file->key, &wanted->key))
            return error;
        dbgfs_error_free(error);
    }
    return dbgfs_error_new(DBGFS_STALE, "no longer in its archive");
}

static struct dbgfs_error *unpack_pass(struct dbgfs_resolver *resolver, struct dbgfs_blob *outer,
                                       const struct dbgfs_file *container, bool with_neighbours,
                                       const struct dbgfs_file *file, struct dbgfs_blob **blob)
{
    AUTO_UNPACKER struct unpacker unpacker = {0};
    TRY(unpacker_open(outer, &unpacker));
    AUTO_FILES struct dbgfs_files chosen = {0};
    if (with_neighbours)
        TRY(choose_neighbours(resolver, &unpacker, container, file, &chosen));
    if (chosen.count == 0)
        VECTOR_PUSH(&chosen, dbgfs_file_copy(file));
    struct dbgfs_error *error = unpack_chosen(resolver, &unpacker, &chosen, file, blob);
    if (!*blob)
        return error;
    dbgfs_error_free(error);
    return NULL;
}

static struct dbgfs_error *unpack_member(struct dbgfs_resolver *resolver,
                                         const struct dbgfs_file *container,
                                         const struct dbgfs_file *file, struct dbgfs_blob **blob)
{
    AUTO_CLAIM struct claim *claim =
        claim_take(&resolver->claims, &file->key, true, text_format("unpacking %s", file->origin));
    if ((*blob = early_member_get(&resolver->early, &file->key)) ||
        (*blob = cache_get(resolver->cache, &file->key)))
        return NULL;
    AUTO_BLOB struct dbgfs_blob *outer = NULL;
    TRY(extract(resolver, container, &outer));
    const bool is_repeat = recent_count_pass(&resolver->recent, &container->key) > 0;
    if (is_repeat && file->size < MAX_SHARED_SIZE) {
        /* These passes take turns, since one may bring what the next was for. */
        const struct digest passes = dbgfs_member_key(&container->key, UINT64_MAX);
        AUTO_CLAIM struct claim *turn = claim_take(&resolver->claims, &passes, true,
                                                   text_format("reading %s", container->origin));
        /* Damage among the neighbours need not be in the way of the file itself. */
        if ((*blob = cache_get(resolver->cache, &file->key)) ||
            !dbgfs_failed(unpack_pass(resolver, outer, container, true, file, blob)))
            return NULL;
    }
    TRY(spread_unpack(resolver, outer, file, blob));
    return *blob ? NULL : unpack_pass(resolver, outer, container, false, file, blob);
}

static struct dbgfs_error *open_in_place(struct dbgfs_resolver *resolver, struct dbgfs_blob *outer,
                                         const struct dbgfs_file *file, struct dbgfs_blob **blob)
{
    struct extent contents;
    assert(outer);
    if (file->data_offset == DBGFS_RECORDED) {
        struct recording *recording = NULL;
        TRY(recording_of_blob(outer, &recording));
        recent_keep(&resolver->recent, outer);
        if (file->place.ordinal >= recording_manifest(recording)->members.count)
            return dbgfs_error_new(DBGFS_STALE, "no longer in its recording");
        contents = recording_member(recording, file->place.ordinal);
    } else {
        TRY(extent_slice(outer->extent, (uint64_t)file->data_offset, file->size, &contents));
    }
    *blob = dbgfs_blob_within(outer, contents, file->key);
    return NULL;
}

struct dbgfs_error *extract(struct dbgfs_resolver *resolver, const struct dbgfs_file *file,
                            struct dbgfs_blob **blob)
{
    if (dbgfs_file_is_root(file))
        return source_open_root(resolver, file, blob);
    *blob = file->data_offset == DBGFS_PACKED ? cache_get(resolver->cache, &file->key) : NULL;
    if (*blob)
        return NULL;
    AUTO_FILE struct dbgfs_file container = {0};
    struct dbgfs_error *error = catalog_get(resolver->catalog, &file->parent, &container);
    if (error && error->code == DBGFS_ABSENT)
        error->code =
            DBGFS_STALE; /* The catalog was cleared or rebuilt, so a new search may work. */
    TRY(error);
    if (file->data_offset == DBGFS_PACKED)
        return unpack_member(resolver, &container, file, blob);
    AUTO_BLOB struct dbgfs_blob *outer = recent_blob(&resolver->recent, &container.key);
    if (!outer)
        TRY(extract(resolver, &container, &outer));
    return open_in_place(resolver, outer, file, blob);
}
