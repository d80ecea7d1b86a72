/* Choosing between a stored GSYM and a debug file. */
#include "index/locally.h"

#include "dbgfs/symbols.h"
#include "index/scan.h"
#include "index/search.h"

bool find_locally(struct dbgfs_resolver *resolver, const struct dbgfs_key *key,
                  unsigned other_roles, struct dbgfs_file *file)
{
    AUTO_QUEST struct quest quest = {0};
    AUTO_CANDIDATES struct dbgfs_candidates candidates = {0};
    if (dbgfs_failed(quest_start(resolver, key, &quest)))
        return false;
    quest.roles |= other_roles;
    if (dbgfs_failed(search(&quest, &candidates)))
        return false;
    VECTOR_EACH(candidate, &candidates) {
        if (!candidate->objection) {
            *file = TAKE(candidate->file);
            return true;
        }
    }
    return false;
}

/* The search stopped at the debug file, and may have left a GSYM in its source unopened. */
static struct dbgfs_error *prefer_stored(struct dbgfs_resolver *resolver, struct dbgfs_file *file)
{
    const struct dbgfs_key key = {.kind = DBGFS_KEY_GSYM, .id = file->id};
    AUTO_QUEST struct quest quest = {0};
    TRY(quest_start(resolver, &key, &quest));
    AUTO_FILES struct dbgfs_files unopened = {0};
    TRY(catalog_unfinished(resolver->catalog, file->source, &unopened));
    VECTOR_EACH(root, &unopened)
        if (root->progress == DBGFS_UNSEEN && text_ends_with(root->name, "gsym"))
            dbgfs_error_free(index_root(&quest, root, DEPTH_SURVEY));
    TRY(quest_flush(&quest));

    AUTO_FILES struct dbgfs_files known = {0};
    TRY(catalog_find(resolver->catalog, quest.labels.items[0], &known));
    VECTOR_EACH(other, &known) {
        AUTO_FREE char *objection = quest_objection(&quest, other);
        if (!objection && other->source <= file->source) {
            dbgfs_file_clear(file);
            *file = TAKE(*other);
            break;
        }
    }
    return NULL;
}

struct dbgfs_error *dbgfs_find_symbols(struct dbgfs_resolver *resolver, const struct dbgfs_id *id,
                                       struct dbgfs_file *file)
{
    const struct dbgfs_key debug = {.kind = DBGFS_KEY_DEBUGINFO, .id = *id};
    if (find_locally(resolver, &debug, DBGFS_GSYM, file))
        return file->roles & DBGFS_GSYM ? NULL : prefer_stored(resolver, file);
    /* A store's GSYM is far smaller than its debug file, but few stores know of such a thing. */
    if (!dbgfs_failed(
            dbgfs_find(resolver, &(struct dbgfs_key){.kind = DBGFS_KEY_GSYM, .id = *id}, file)))
        return NULL;
    return dbgfs_find(resolver, &debug, file);
}
