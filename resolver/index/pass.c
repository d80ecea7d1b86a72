#include "index/pass.h"

#include "base/clock.h"
#include "base/path.h"
#include "index/member.h"
#include "index/probe.h"

#include <sys/param.h>

enum {
    MAX_NESTING = 8,
    MAX_FAILURES = 100,
    FLUSH_MS = 1000,
    FLUSH_CHANGES = 10000,
};

/* One container of those being read, from the root inwards. */
struct level {
    struct scan *scan;
    struct level *outer;
    size_t nesting;
    struct dbgfs_file *container;
    struct unpacker unpacker;
    bool has_gaps; /* Members were passed over unseen, so what follows is no progress. */
    struct dbgfs_bookmark saved;
    struct dbgfs_bookmark current;
    uint64_t unchecked; /* The first ordinal that no checksum has covered. */
    uint64_t checked;   /* The stream's offset when that was last moved. */
    /* Resuming decodes much again. Going as far on, with each lane, keeps the passes linear. */
    uint64_t stop_offset;
    struct spool spool;
};

static void note_progress(struct level *level, enum dbgfs_progress progress)
{
    if (level->has_gaps)
        return;
    struct dbgfs_file *file =
        &changes_add(&level->scan->changes, CHANGE_PROGRESS, level->container)->file;
    file->place = level->saved;
    file->resume = level->container->resume = level->saved = level->current;
    file->progress = level->container->progress = progress;
}

struct dbgfs_error *pass_flush(struct scan *scan, struct dbgfs_blob *blob)
{
    struct dbgfs_resolver *resolver = scan->quest->resolver;
    TRY(dbgfs_blob_check(blob));
    TRY(catalog_apply(resolver->catalog, &scan->changes));
    resolver->changes++;
    scan->flushed_at = clock_ms();
    return NULL;
}

static struct dbgfs_error *flush_if_due(struct level *level)
{
    struct scan *scan = level->scan;
    if (scan->changes.count < FLUSH_CHANGES && clock_ms() - scan->flushed_at < FLUSH_MS)
        return NULL;
    for (; level->outer; level = level->outer)
        note_progress(level, level->container->progress);
    note_progress(level, level->container->progress);
    return pass_flush(scan, level->unpacker.container);
}

static struct dbgfs_error *scan_container(struct scan *scan, struct level *outer,
                                          struct dbgfs_file *container, struct dbgfs_blob *blob);

static struct dbgfs_error *scan_nested(struct level *level, struct dbgfs_file *nested,
                                       struct dbgfs_blob *blob)
{
    struct scan *scan = level->scan;
    struct dbgfs_resolver *resolver = scan->quest->resolver;
    AUTO_FILE struct dbgfs_file known = {0};
    if (!dbgfs_failed(catalog_get(resolver->catalog, &nested->key, &known))) {
        nested->progress = known.progress;
        nested->resume = known.resume;
    }
    const bool had_found = scan->has_found;
    if (nested->progress != DBGFS_INDEXED)
        TRY(scan_container(scan, level, nested, blob));
    /* Its other members will probably be wanted too. */
    if (nested->data_offset == DBGFS_PACKED && scan->has_found && !had_found)
        return spool_keep(&level->spool, &nested->key);
    return NULL;
}

/* Clears `*is_done` if the scan stopped inside the entry. */
static struct dbgfs_error *visit(struct level *level, const struct entry *entry, bool *is_done)
{
    struct scan *scan = level->scan;
    AUTO_CHANGE struct change added = member_describe(level->container, entry);
    /* An empty file is of no use, except as an image layer's mark of a deleted one. */
    if (!entry->link && entry->size == 0 && !text_after(path_base(entry->name), ".wh."))
        return NULL;
    if (scan->is_probe &&
        probe_passes_over(scan->quest, &level->unpacker, !level->outer, entry, &added)) {
        note_progress(level, level->container->progress);
        level->has_gaps = true;
        return NULL;
    }
    /* Each row also holds the names of the archives around it. */
    if (level->outer && strlen(level->container->origin) > PATH_MAX / 4)
        TRY(budget_spend_member(&scan->budget, strlen(level->container->origin)));

    AUTO_FILE struct dbgfs_file nested = {0};
    AUTO_BLOB struct dbgfs_blob *inner = NULL;
    struct dbgfs_error *error =
        member_index(scan, &level->unpacker, &level->spool, entry, &added, &nested, &inner);
    /* Where members are packed one by one, the damage ends with this one. */
    if (dbgfs_error_is_damage(error) && level->unpacker.has_index &&
        !budget_is_spent(&scan->budget)) {
        changes_add_problem(&scan->changes, &added.file, error->message);
        dbgfs_error_free(TAKE(error));
    }
    if (error)
        return *entry->name ? dbgfs_error_wrap(error, "member %s", added.file.name) : error;
    if (inner)
        TRY(scan_nested(level, &nested, inner));
    *is_done = nested.progress == DBGFS_INDEXED;
    return NULL;
}

static bool should_stop(const struct level *level, const struct entry *entry)
{
    const struct stream *stream = level->unpacker.stream;
    const uint64_t reached = entry->place.offset ? entry->place.offset : entry->place.ordinal;
    return level->scan->has_found && (level->has_gaps || reached >= level->stop_offset) &&
           !(stream && stream_confirms_past(stream, stream_position(stream) +
                                                        MIN(entry->size, MAX_FILE_SIZE)));
}

static void track_checksums(struct level *level, const struct entry *entry)
{
    const struct stream *stream = level->unpacker.stream;
    if (stream && stream_checked(stream) >= entry->place.offset && entry->place.offset > 0)
        level->unchecked = entry->place.ordinal;
    else if (stream && stream_checked(stream) > level->checked)
        level->unchecked = level->current.ordinal;
    level->checked = stream ? stream_checked(stream) : 0;
}

/* Sets `*is_done` at the end of the container. */
static struct dbgfs_error *read_members(struct level *level, bool *is_done)
{
    struct scan *scan = level->scan;
    struct unpacker *unpacker = &level->unpacker;
    for (bool is_member_done = true; is_member_done;) {
        struct entry entry;
        TRY(unpacker_next(unpacker, &entry));
        if ((*is_done = !entry.name))
            break;
        track_checksums(level, &entry);
        level->current = entry.place;
        if (scan->quest->is_found && !scan->has_found)
            return dbgfs_error_new(DBGFS_CANCELLED, "found elsewhere");
        if (should_stop(level, &entry))
            break;
        TRY(flush_if_due(level));
        TRY(visit(level, &entry, &is_member_done));
    }
    if (*is_done)
        level->current.ordinal = unpacker->ordinal;
    return NULL;
}

static struct dbgfs_error *confirm(struct level *level, bool is_done)
{
    struct stream *stream = level->unpacker.stream;
    /* A compressed core or log need not be decoded to its end only to be named. */
    if (!stream || level->unpacker.format == &single_format)
        return NULL;
    stream_expect_end(stream, stream_position(stream));
    return stream_confirm(stream, is_done);
}

/* Forgets the members whose bytes may be wrong. */
static void drop_suspects(struct level *level, enum dbgfs_error_code code)
{
    if (!level->unpacker.stream || (code != DBGFS_CHECKSUM && code != DBGFS_CORRUPT))
        return;
    /* Damage that the decoder or a header shows at once spares what a good header followed. */
    changes_add(&level->scan->changes, CHANGE_DROP, level->container)->file.resume.ordinal =
        code == DBGFS_CHECKSUM ? level->unchecked : level->current.ordinal;
}

/* Reads from the current place on. Sets `*is_done` at the end of the container. */
static struct dbgfs_error *read_on(struct level *level, struct dbgfs_blob *blob, bool *is_done)
{
    if (level->nesting > MAX_NESTING)
        return dbgfs_error_new(DBGFS_LIMIT, "archives are nested more than %d deep", MAX_NESTING);
    unpacker_close(&level->unpacker);
    TRY(unpacker_open(blob, &level->unpacker));
    level->unpacker.budget = &level->scan->budget;
    const struct dbgfs_bookmark start = level->current;
    const size_t width = level->unpacker.stream ? stream_width(level->unpacker.stream) : 1;
    level->stop_offset =
        MAX(level->stop_offset, (start.offset ? start.offset : start.ordinal) +
                                    width * unpacker_distance(&level->unpacker, start));
    unpacker_seek(&level->unpacker, start);
    TRY(read_members(level, is_done));
    struct dbgfs_error *error = confirm(level, *is_done);
    if (*is_done || !dbgfs_error_is_damage(error))
        return error;
    /* Only reading the members on the way shows which of them the damage spares. */
    dbgfs_error_free(error);
    level->stop_offset = UINT64_MAX;
    return read_on(level, blob, is_done);
}

/* A limit on the whole root is the root's own problem. */
static bool is_own_damage(const struct level *level, const struct dbgfs_error *error)
{
    return dbgfs_error_is_damage(error) &&
           (!level->outer || !budget_is_spent(&level->scan->budget));
}

static struct dbgfs_error *scan_container(struct scan *scan, struct level *outer,
                                          struct dbgfs_file *container, struct dbgfs_blob *blob)
{
    struct level level = {.scan = scan,
                          .outer = outer,
                          .container = container,
                          .nesting = outer ? outer->nesting + 1 : 1,
                          .spool.cache = scan->quest->resolver->cache,
                          .saved = container->resume,
                          .current = container->resume};
    bool is_done = false;
    struct dbgfs_error *error = read_on(&level, blob, &is_done);
    for (int failures = 1; is_own_damage(&level, error); failures++) {
        drop_suspects(&level, error->code);
        AUTO_FREE char *problem =
            text_format("%s%s", error->message,
                        error->code == DBGFS_TRUNCATED ? "; download or copy it again" : "");
        changes_add_problem(&scan->changes, container, problem);
        is_done = is_done || error->code == DBGFS_LIMIT || failures == MAX_FAILURES ||
                  !unpacker_find_intact(&level.unpacker, &level.current);
        dbgfs_error_free(error);
        level.unchecked = level.current.ordinal;
        error = is_done ? NULL : read_on(&level, blob, &is_done);
    }
    if (level.unpacker.damage)
        changes_add_problem(&scan->changes, container, level.unpacker.damage->message);
    if (!error)
        note_progress(&level, is_done ? DBGFS_INDEXED : container->progress);
    unpacker_close(&level.unpacker);
    spool_clear(&level.spool);
    return error;
}

struct dbgfs_error *pass_over_root(struct scan *scan, struct dbgfs_file *root,
                                   struct dbgfs_blob *blob)
{
    return scan_container(scan, NULL, root, blob);
}
