#include "index/quest.h"

#include "base/path.h"
#include "format/gsym/gsym.h"
#include "store/labels.h"

#include <sys/param.h>

enum {
    MAX_ALLOWANCE = 64 << 20,
    MAX_DEFERRED = 10000,
    ANY_FILE = DBGFS_DWARF | DBGFS_SYMBOLS | DBGFS_EXECUTABLE | DBGFS_SUPPLEMENT | DBGFS_UNITS |
               DBGFS_GSYM | DBGFS_CORE | DBGFS_PLAIN | DBGFS_LINK | DBGFS_OBJECT,
};

static const struct {
    unsigned roles;
    const char *lack; /* What to say of a file without them. */
} kinds[] = {
    [DBGFS_KEY_DEBUGINFO] = {DBGFS_DWARF | DBGFS_SUPPLEMENT, "it is stripped of DWARF"},
    [DBGFS_KEY_EXECUTABLE] = {DBGFS_EXECUTABLE, "it holds no code"},
    [DBGFS_KEY_GSYM] = {DBGFS_GSYM, "it is not a GSYM file"},
    [DBGFS_KEY_SUPPLEMENT] = {DBGFS_SUPPLEMENT, "it is not a supplementary file"},
    [DBGFS_KEY_UNIT] = {DBGFS_UNITS, "it holds no split units"},
    [DBGFS_KEY_DEBUGLINK] = {DBGFS_DWARF | DBGFS_SYMBOLS, "it is stripped"},
    [DBGFS_KEY_NAME] = {DBGFS_DWARF | DBGFS_SYMBOLS | DBGFS_UNITS | DBGFS_LINK,
                        "it holds no debug information"},
    [DBGFS_KEY_PATH] = {ANY_FILE | DBGFS_DIRECTORY, "it is an archive"},
    [DBGFS_KEY_MEMBER] = {ANY_FILE, "it is an archive"},
    [DBGFS_KEY_SIBLING] = {ANY_FILE, "it is an archive"},
    [DBGFS_KEY_CORE] = {DBGFS_CORE, "it is not a core"},
};

static struct dbgfs_id sought_id(const struct dbgfs_key *key)
{
    const bool is_cut = key->kind == DBGFS_KEY_GSYM;
    return dbgfs_id_from_bytes(key->id.bytes,
                               is_cut ? MIN(key->id.size, GSYM_UUID_MAX) : key->id.size);
}

/* A client may ask by ID for a supplementary file, which metadata lists only by name. */
static struct dbgfs_error *hint_at_supplement(struct quest *quest)
{
    AUTO_TEXTS struct texts label = {0};
    labels_add_id(&label, LABEL_NEEDS, &quest->key->id);
    AUTO_FILES struct dbgfs_files users = {0};
    if (label.count > 0)
        TRY(catalog_find(quest->resolver->catalog, label.items[0], &users));
    if (users.count > 0)
        texts_add(&quest->hints, LABEL_DWZ);
    return NULL;
}

struct dbgfs_error *quest_start(struct dbgfs_resolver *resolver, const struct dbgfs_key *key,
                                struct quest *quest)
{
    *quest = (struct quest){.resolver = resolver, .key = key, .seeks_all = !key};
    if (!key)
        return NULL;
    quest->roles = kinds[key->kind].roles;
    quest->allowance = (int64_t)MIN(cache_limit(resolver->cache) / 8, MAX_ALLOWANCE);
    const char *name = key->name ? key->name : "";
    const struct dbgfs_id id = sought_id(key);
    labels_add_id(&quest->labels, key->kind == DBGFS_KEY_UNIT ? LABEL_UNIT : LABEL_ID, &id);
    switch (key->kind) {
    case DBGFS_KEY_DEBUGINFO:
        return hint_at_supplement(quest);
    case DBGFS_KEY_EXECUTABLE:
    case DBGFS_KEY_GSYM:
        break;
    case DBGFS_KEY_SUPPLEMENT:
        labels_add(&quest->labels, LABEL_NAME, path_base(name));
        texts_add(&quest->hints, LABEL_DWZ);
        break;
    case DBGFS_KEY_UNIT:
        labels_add(&quest->hints, LABEL_NAME, path_base(name));
        break;
    case DBGFS_KEY_DEBUGLINK:
        labels_add_crc(&quest->labels, key->crc);
        /* fall through */
    case DBGFS_KEY_NAME:
    case DBGFS_KEY_MEMBER:
    case DBGFS_KEY_SIBLING:
        labels_add(&quest->labels, LABEL_NAME, path_base(name));
        break;
    case DBGFS_KEY_PATH:
        labels_add(&quest->labels, LABEL_PATH, name);
        quest->directory = text_format(LABEL_PATH "%s/", name);
        break;
    case DBGFS_KEY_CORE:
        texts_add(&quest->labels, LABEL_CORE);
        break;
    }
    return NULL;
}

void quest_clear(struct quest *quest)
{
    texts_clear(&quest->labels);
    texts_clear(&quest->hints);
    free(quest->directory);
    changes_clear(&quest->deferred);
}

bool quest_matches(const struct quest *quest, const struct texts *labels, bool or_hints)
{
    VECTOR_EACH(label, labels)
        if (texts_contain(&quest->labels, *label) ||
            (quest->directory && text_after(*label, quest->directory)) ||
            (or_hints && texts_contain(&quest->hints, *label)))
            return true;
    return false;
}

static bool path_ends_with(const char *path, const char *end)
{
    return text_ends_with(path, end) &&
           (text_equal(path, end) || path[strlen(path) - strlen(end) - 1] == '/');
}

char *quest_objection(const struct quest *quest, const struct dbgfs_file *file)
{
    const struct dbgfs_key *key = quest->key;
    const struct dbgfs_id id = sought_id(key);
    if (key->beside && !digest_equal(&key->beside->root, &file->root))
        return text_copy("it is in another archive");
    if (file->roles == 0 || file->roles & DBGFS_UNPREPARABLE)
        return text_copy("it is damaged");
    /* A debuglink's CRC is proof enough, and a unit's label comes from the unit itself. */
    if (id.size > 0 && key->kind != DBGFS_KEY_UNIT && !dbgfs_id_equal(&id, &file->id) &&
        (key->kind != DBGFS_KEY_DEBUGLINK || file->id.size > 0))
        return file->id.size ? text_format("its ID is %s", dbgfs_id_format(&file->id).hex)
                             : text_copy("it has no ID");
    if (!(file->roles & quest->roles))
        return text_copy(kinds[key->kind].lack);
    if ((key->kind == DBGFS_KEY_MEMBER && !path_ends_with(file->name, key->name)) ||
        (key->kind == DBGFS_KEY_SIBLING && key->beside &&
         !(digest_equal(&key->beside->parent, &file->parent) && text_equal(file->name, key->name))))
        return text_copy("it is in another directory");
    return NULL;
}

bool quest_affords(struct quest *quest, uint64_t size)
{
    const int64_t cost = (int64_t)align_up(size, 4096);
    if (atomic_fetch_sub(&quest->allowance, cost) >= cost)
        return true;
    quest->allowance += cost;
    return false;
}

struct dbgfs_error *quest_flush(struct quest *quest)
{
    pthread_mutex_lock(&quest->lock);
    struct changes changes = TAKE(quest->deferred);
    pthread_mutex_unlock(&quest->lock);
    if (changes.count == 0)
        return NULL;
    TRY(catalog_apply(quest->resolver->catalog, &changes));
    quest->resolver->changes++;
    return NULL;
}

struct dbgfs_error *quest_defer(struct quest *quest, struct changes *changes)
{
    pthread_mutex_lock(&quest->lock);
    VECTOR_EACH(change, changes)
        VECTOR_PUSH(&quest->deferred, TAKE(*change));
    const bool is_full = quest->deferred.count >= MAX_DEFERRED;
    pthread_mutex_unlock(&quest->lock);
    changes_clear(changes);
    return is_full ? quest_flush(quest) : NULL;
}
