/* Changes to the catalog. Each is safe to repeat, since processes may index one file at once. */
#include "store/catalog_private.h"

#include "dbgfs/blob.h"

struct change *changes_add(struct changes *changes, int kind, const struct dbgfs_file *file)
{
    VECTOR_PUSH(changes, (struct change){.kind = (unsigned)kind, .file = dbgfs_file_copy(file)});
    return &changes->items[changes->count - 1];
}

void changes_add_problem(struct changes *changes, const struct dbgfs_file *file, const char *text)
{
    texts_add(&changes_add(changes, CHANGE_PROBLEM, file)->texts, text);
}

void change_clear(struct change *change)
{
    dbgfs_file_clear(&change->file);
    texts_clear(&change->texts);
}

void changes_clear(struct changes *changes)
{
    VECTOR_EACH(change, changes)
        change_clear(change);
    free(changes->items);
    *changes = (struct changes){0};
}

/* The nodes that `start` selects, and all within them. */
#define FAMILY(start)                                                                              \
    "WITH RECURSIVE family(number, key) AS (SELECT number, key FROM nodes WHERE " start            \
    " UNION ALL SELECT n.number, n.key FROM family f JOIN nodes n ON n.parent = f.key) "
#define DELETE_LABELS "DELETE FROM labels WHERE node IN (SELECT number FROM family)"
#define DELETE_NODES "DELETE FROM nodes WHERE number IN (SELECT number FROM family)"

static struct dbgfs_error *forget_root(struct database *database, const struct digest *key)
{
    TRY(DATABASE_RUN(database, FAMILY("key = ?") DELETE_LABELS, "d", key));
    TRY(DATABASE_RUN(database, FAMILY("key = ?") DELETE_NODES, "d", key));
    TRY(DATABASE_RUN(database, "DELETE FROM problems WHERE root = ?", "d", key));
    return DATABASE_RUN(database, "DELETE FROM roots WHERE key = ?", "d", key);
}

static bool collect_root(void *roots, sqlite3_stmt *row)
{
    VECTOR_PUSH((struct roots *)roots, (struct root){row_digest(row, 0), row_text(row, 1), 0});
    return true;
}

/* Forgets the versions of the file that are gone. A path may mean another in another container. */
static struct dbgfs_error *add_root(struct database *database, const struct dbgfs_file *file)
{
    AUTO_ROOTS struct roots earlier = {0};
    TRY(database_query(database, collect_root, &earlier,
                       "SELECT key, path FROM roots WHERE path = ? AND key != ?"
                       " AND key NOT IN (SELECT root FROM listing)",
                       "td", file->root_path, &file->key));
    VECTOR_EACH(root, &earlier)
        TRY(forget_root(database, &root->key));
    return DATABASE_RUN(database, "INSERT OR IGNORE INTO roots VALUES(?, ?)", "dt", &file->key,
                        file->root_path);
}

static const char *trail_of(const struct dbgfs_file *file)
{
    return file->origin + strlen(file->root_path);
}

static struct dbgfs_error *add(struct database *database, const struct change *change)
{
    const struct dbgfs_file *file = &change->file;
    const bool is_root = dbgfs_file_is_root(file);
    if (is_root)
        TRY(add_root(database, file));
    TRY(DATABASE_RUN(
        database,
        "INSERT OR IGNORE INTO nodes VALUES(NULL, ?,?,?, ?,?,?, ?,?,?,?, ?,?,?,?, 0, 0, ?)",
        "ddditittttiiiii", &file->key, &file->root, is_root ? NULL : &file->parent,
        (int64_t)file->roles, dbgfs_id_format(&file->id).hex, (int64_t)file->size,
        *trail_of(file) ? file->name : "", trail_of(file), file->link,
        dbgfs_id_format(&file->supplement).hex, (int64_t)file->place.ordinal,
        (int64_t)file->place.offset, file->data_offset, (int64_t)file->progress,
        (int64_t)file->decoded_offset));
    VECTOR_EACH(label, &change->texts)
        TRY(DATABASE_RUN(database,
                         "INSERT OR IGNORE INTO labels SELECT ?, number FROM nodes WHERE key = ?",
                         "td", *label, &file->key));
    return NULL;
}

static bool read_flag(void *flag, sqlite3_stmt *row)
{
    *(bool *)flag = sqlite3_column_int(row, 0);
    return false;
}

/* Progress counts only on top of what was there when the work began, which `place` marks. */
static struct dbgfs_error *advance(struct database *database, const struct dbgfs_file *file)
{
    bool follows = false;
    TRY(database_query(database, read_flag, &follows,
                       "SELECT progress = 0 OR resume_ordinal >= ? FROM nodes WHERE key = ?", "id",
                       (int64_t)file->place.ordinal, &file->key));
    if (!follows)
        return dbgfs_error_new(DBGFS_STALE, "the catalog was cleared");
    return DATABASE_RUN(database,
                        "UPDATE nodes SET progress = ?1, resume_ordinal = ?2, resume_offset = ?3"
                        " WHERE key = ?4 AND progress != 0 AND (?1 = 0 OR resume_ordinal < ?2)",
                        "iiid", (int64_t)file->progress, (int64_t)file->resume.ordinal,
                        (int64_t)file->resume.offset, &file->key);
}

static struct dbgfs_error *apply_one(struct database *database, const struct change *change)
{
    const struct dbgfs_file *file = &change->file;
    const int64_t ordinal = (int64_t)file->resume.ordinal;
    switch (change->kind) {
    case CHANGE_ADD:
        return add(database, change);
    case CHANGE_PROGRESS:
        return advance(database, file);
    case CHANGE_DROP:
        TRY(DATABASE_RUN(database, FAMILY("parent = ? AND ordinal >= ?") DELETE_LABELS, "di",
                         &file->key, ordinal));
        return DATABASE_RUN(database, FAMILY("parent = ? AND ordinal >= ?") DELETE_NODES, "di",
                            &file->key, ordinal);
    case CHANGE_PROBLEM:
        VECTOR_EACH(text, &change->texts)
            TRY(DATABASE_RUN(database, "INSERT OR IGNORE INTO problems VALUES(?, ?, ?)", "dtt",
                             &file->root, trail_of(file), *text));
        return NULL;
    case CHANGE_REJECT:
        return DATABASE_RUN(database, "UPDATE nodes SET roles = ? WHERE key = ?", "id",
                            (int64_t)file->roles, &file->key);
    }
    return NULL;
}

static struct dbgfs_error *apply_all(struct database *database, const void *changes)
{
    VECTOR_EACH(change, (const struct changes *)changes)
        TRY(apply_one(database, change));
    return NULL;
}

struct dbgfs_error *catalog_apply(struct catalog *catalog, struct changes *changes)
{
    struct dbgfs_error *error =
        changes->count ? database_transact(catalog->database, true, apply_all, changes) : NULL;
    changes_clear(changes);
    return error;
}

static bool is_gone(const struct root *root)
{
    struct stat status;
    if (*root->path != '/')
        return false; /* A URL. */
    if (stat(root->path, &status) != 0)
        return true;
    const struct digest version = dbgfs_file_version(&status);
    return !digest_equal(&version, &root->key);
}

static struct dbgfs_error *forget_roots(struct database *database, const void *roots)
{
    VECTOR_EACH(root, (const struct roots *)roots)
        TRY(forget_root(database, &root->key));
    return NULL;
}

struct dbgfs_error *catalog_collect(struct catalog *catalog, bool all)
{
    AUTO_ROOTS struct roots known = {0};
    AUTO_ROOTS struct roots gone = {0};
    TRY(database_query(catalog->database, collect_root, &known, "SELECT key, path FROM roots", ""));
    VECTOR_EACH(root, &known)
        if (all || is_gone(root))
            VECTOR_PUSH(&gone, TAKE(*root));
    TRY(database_transact(catalog->database, true, forget_roots, &gone));
    /* It builds a copy in memory. Otherwise SQLite reuses the free pages. */
    if (all)
        TRY(DATABASE_RUN(catalog->database, "VACUUM", ""));
    return DATABASE_RUN(catalog->database, "PRAGMA wal_checkpoint(TRUNCATE)", "");
}
