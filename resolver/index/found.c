#include "index/found.h"

#include "source/source.h"

#include <uthash.h>

enum {
    MAX_COUNT = 1 << 15
};

/* It has no padding, since it is hashed as bytes. */
struct finding_key {
    uint8_t kind;
    struct dbgfs_id id;
};

struct finding {
    struct finding_key key;
    struct dbgfs_file file;
    UT_hash_handle hh;
};

static bool is_by_id(const struct dbgfs_key *key)
{
    return !key->beside && (key->kind == DBGFS_KEY_UNIT || key->kind == DBGFS_KEY_DEBUGINFO);
}

static struct finding_key key_of(const struct dbgfs_key *key)
{
    return (struct finding_key){(uint8_t)key->kind,
                                dbgfs_id_from_bytes(key->id.bytes, key->id.size)};
}

static void forget(struct found *found, struct finding *finding)
{
    HASH_DEL(found->by_key, finding);
    dbgfs_file_clear(&finding->file);
    free(finding);
}

static void forget_all(struct found *found)
{
    while (found->by_key)
        forget(found, found->by_key);
}

static struct finding *look_up(const struct found *found, const struct dbgfs_key *key)
{
    const struct finding_key sought = key_of(key);
    struct finding *finding = NULL;
    HASH_FIND(hh, found->by_key, &sought, sizeof sought, finding);
    return finding;
}

void found_note(struct found *found, unsigned revision, const struct dbgfs_key *key,
                const struct dbgfs_file *file)
{
    /* What was taken for want of better may be outdone by the next search. */
    if (!is_by_id(key) || file->roles & (DBGFS_SYMBOLS | DBGFS_UNPREPARABLE))
        return;
    LOCK(&found->lock);
    if (revision != found->revision || HASH_COUNT(found->by_key) == MAX_COUNT)
        forget_all(found);
    found->revision = revision;
    struct finding *finding = look_up(found, key);
    if (finding)
        forget(found, finding);
    finding = NEW(struct finding);
    *finding = (struct finding){.key = key_of(key), .file = dbgfs_file_copy(file)};
    HASH_ADD(hh, found->by_key, key, sizeof finding->key, finding);
}

static bool copy_noted(struct found *found, const struct dbgfs_key *key, struct dbgfs_file *file,
                       unsigned *revision)
{
    LOCK(&found->lock);
    const struct finding *finding = look_up(found, key);
    if (finding)
        *file = dbgfs_file_copy(&finding->file);
    *revision = found->revision;
    return finding != NULL;
}

bool found_recall(struct dbgfs_resolver *resolver, const struct dbgfs_key *key,
                  struct dbgfs_file *file)
{
    AUTO_FILE struct dbgfs_file noted = {0};
    unsigned revision = 0;
    if (!is_by_id(key) || !copy_noted(&resolver->found, key, &noted, &revision))
        return false;
    /* An earlier source may have gained the file. */
    for (size_t i = 0; i < noted.source; i++)
        if (dbgfs_failed(source_refresh(resolver->sources.items[i])))
            return false;
    const struct source *source = resolver->sources.items[noted.source];
    if ((source_is_due(source) && !source_still_holds(resolver, &noted)) ||
        revision != catalog_revision(resolver->catalog))
        return false;
    *file = TAKE(noted);
    return true;
}

void found_clear(struct found *found)
{
    LOCK(&found->lock);
    forget_all(found);
}
