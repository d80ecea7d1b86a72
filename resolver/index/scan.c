#include "index/scan.h"

#include "base/clock.h"
#include "index/member.h"
#include "index/survey.h"
#include "source/source.h"

enum {
    MIN_PROBED_SIZE = 4 << 20, /* Unless its metadata points to the file. */
    MAX_PROBES = 16,           /* Each lists every member, so many cost more than one scan. */
};

static struct dbgfs_error *survey_root(struct scan *scan, struct dbgfs_file *root,
                                       struct dbgfs_blob *blob)
{
    struct sniffed sniffed;
    TRY(sniff_extent(blob->extent, &sniffed));
    AUTO_CHANGE struct change added = {CHANGE_ADD, dbgfs_file_copy(root), {0}};
    added.file.progress = DBGFS_INDEXED;
    TRY(member_identify(scan, sniffed.content, blob->extent, &added));
    if (added.file.roles & DBGFS_CONTAINER)
        TRY(survey(blob, &added));
    root->progress = added.file.progress;
    VECTOR_PUSH(&scan->changes, TAKE(added));
    return NULL;
}

static bool needs_scan(const struct dbgfs_file *root, enum depth depth)
{
    return (root->progress == DBGFS_PARTIAL && depth >= DEPTH_SCAN) ||
           (root->progress == DBGFS_LISTED && depth == DEPTH_FULL);
}

static struct dbgfs_error *run(struct scan *scan, struct dbgfs_file *root, enum depth depth)
{
    struct dbgfs_resolver *resolver = scan->quest->resolver;
    AUTO_BLOB struct dbgfs_blob *blob = NULL;
    TRY(source_open_root(resolver, root, &blob));
    if (root->progress == DBGFS_UNSEEN) {
        TRY(survey_root(scan, root, blob));
        TRY(dbgfs_blob_check(blob));
        TRY(needs_scan(root, depth) ? pass_flush(scan, blob)
                                    : quest_defer(scan->quest, &scan->changes));
    }
    if (blob->contents)
        recent_keep(&resolver->recent, blob);
    if (!needs_scan(root, depth))
        return NULL;
    scan->is_probe =
        scan->quest->key &&
        (depth == DEPTH_FULL || (!scan->quest->seeks_all && root->size >= MIN_PROBED_SIZE)) &&
        recent_count_pass(&resolver->recent, &root->key) < MAX_PROBES;
    do {
        scan->budget = budget_for(root->size);
        TRY(pass_over_root(scan, root, blob));
        TRY(pass_flush(scan, blob));
    } while (TAKE(scan->is_probe) && !scan->has_found && root->progress != DBGFS_INDEXED);
    return NULL;
}

struct dbgfs_error *index_root(struct quest *quest, const struct dbgfs_file *root, enum depth depth)
{
    struct dbgfs_resolver *resolver = quest->resolver;
    AUTO_CLAIM struct claim *claim =
        claim_take(&resolver->claims, &root->key, false, text_format("indexing %s", root->origin));
    if (!claim) {
        quest->met_other = true;
        return NULL;
    }
    AUTO_FILE struct dbgfs_file file = dbgfs_file_copy(root);
    AUTO_FILE struct dbgfs_file known = {0};
    const bool is_known = !dbgfs_failed(catalog_get(resolver->catalog, &root->key, &known));
    file.progress = is_known ? known.progress : DBGFS_UNSEEN;
    file.resume = known.resume;
    /* Whoever got further meanwhile may have indexed the very file that is sought. */
    if (file.progress != root->progress || file.resume.ordinal != root->resume.ordinal) {
        resolver->changes++;
        quest->met_other = true;
        return NULL;
    }

    struct scan scan = {.quest = quest, .flushed_at = clock_ms()};
    struct dbgfs_error *error = run(&scan, &file, depth);
    changes_clear(&scan.changes);
    resolver->sources.items[root->source]->is_reported = false;
    dbgfs_error_catch(&error, DBGFS_CANCELLED);
    /* The find is lost, and other scans may have been given up for it. */
    if (error && scan.has_found) {
        quest->is_found = false;
        quest->met_other = error->code == DBGFS_STALE;
    }
    return dbgfs_error_wrap(error, "%s", root->origin);
}
