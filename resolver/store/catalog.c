/* The catalog's tables, and its queries. */
#include "store/catalog_private.h"

#include "base/path.h"
#include "format/sniff.h"

/* Raise it when the tables change, or what indexing puts in them. */
#define VERSION 6

/*
 * A node's `trail` is its origin after the root's path. It and `name` are empty for a root, and for
 * the contents of a compressed root, whose key the listing has as `inner`.
 */
static const char schema[] =
    "CREATE TABLE IF NOT EXISTS roots(key BLOB PRIMARY KEY, path TEXT) WITHOUT ROWID;"
    "CREATE INDEX IF NOT EXISTS roots_by_path ON roots(path);"
    "CREATE TABLE IF NOT EXISTS nodes(number INTEGER PRIMARY KEY AUTOINCREMENT, key BLOB UNIQUE,"
    " root BLOB, parent BLOB, roles INT, id TEXT, size INT, name TEXT, trail TEXT, link TEXT,"
    " supplement TEXT, ordinal INT, offset INT, data_offset INT, progress INT,"
    " resume_ordinal INT, resume_offset INT, decoded_offset INT);"
    "CREATE INDEX IF NOT EXISTS nodes_by_parent ON nodes(parent, ordinal);"
    "CREATE TABLE IF NOT EXISTS labels(label TEXT, node INT, PRIMARY KEY(label, node))"
    " WITHOUT ROWID;"
    "CREATE INDEX IF NOT EXISTS labels_by_node ON labels(node);"
    "CREATE TABLE IF NOT EXISTS problems(root BLOB, trail TEXT, text TEXT,"
    " PRIMARY KEY(root, trail, text)) WITHOUT ROWID;"
    "CREATE TEMP TABLE listing(entry INTEGER PRIMARY KEY, source INT, root BLOB, inner BLOB,"
    " path TEXT, size INT);"
    "CREATE INDEX listing_by_root ON listing(root, source);"
    "CREATE INDEX listing_by_source ON listing(source);"
    "CREATE TEMP TABLE names(label TEXT, entry INT, PRIMARY KEY(label, entry))"
    " WITHOUT ROWID;"
    "CREATE INDEX names_by_entry ON names(entry);";

#define FILE_COLUMNS                                                                               \
    "l.source, l.path, l.root, l.size, n.key, n.parent, n.roles, n.id, n.size, n.name, n.trail,"   \
    " n.link, n.supplement, n.ordinal, n.offset, n.data_offset, n.progress, n.resume_ordinal,"     \
    " n.resume_offset, n.decoded_offset"

enum column {
    SOURCE,
    ROOT_PATH,
    ROOT,
    ROOT_SIZE,
    KEY,
    PARENT,
    ROLES,
    ID,
    SIZE,
    NAME,
    TRAIL,
    LINK,
    SUPPLEMENT,
    ORDINAL,
    OFFSET,
    DATA_OFFSET,
    PROGRESS,
    RESUME_ORDINAL,
    RESUME_OFFSET,
    DECODED_OFFSET,
    LABEL,
};

struct dbgfs_error *catalog_open(const char *directory, struct catalog **catalog)
{
    *catalog = NEW(struct catalog);
    AUTO_FREE char *path = path_join(directory, CATALOG_NAME);
    (*catalog)->database = database_create(path, VERSION, schema);
    return access(directory, W_OK) == 0
               ? NULL
               : dbgfs_error_errno("cannot write to the cache in %s", directory);
}

void catalog_rest(struct catalog *catalog)
{
    answers_clear(&catalog->answers);
}

void catalog_close(struct catalog *catalog)
{
    catalog_rest(catalog);
    database_close(catalog->database);
    free(catalog);
}

struct dbgfs_error *catalog_verify(struct catalog *catalog, bool *is_sound)
{
    return database_verify(catalog->database, is_sound);
}

unsigned catalog_epoch(const struct catalog *catalog)
{
    return database_epoch(catalog->database);
}

static uint64_t row_number(sqlite3_stmt *row, enum column column)
{
    return (uint64_t)sqlite3_column_int64(row, (int)column);
}

static const char *row_view(sqlite3_stmt *row, enum column column)
{
    const unsigned char *text = sqlite3_column_text(row, (int)column);
    return text ? (const char *)text : "";
}

static struct dbgfs_id row_id(sqlite3_stmt *row, enum column column)
{
    const char *hex = row_view(row, column);
    return dbgfs_id_parse(hex, strlen(hex));
}

static struct dbgfs_file row_file(sqlite3_stmt *row)
{
    const char *path = row_view(row, ROOT_PATH);
    struct dbgfs_file file = {
        .key = row_digest(row, KEY),
        .roles = (unsigned)row_number(row, ROLES),
        .id = row_id(row, ID),
        .size = row_number(row, SIZE),
        .origin = text_format("%s%s", path, row_view(row, TRAIL)),
        .link = row_text(row, LINK),
        .supplement = row_id(row, SUPPLEMENT),
        .source = row_number(row, SOURCE),
        .root_path = text_copy(path),
        .root = row_digest(row, ROOT),
        .parent = row_digest(row, PARENT),
        .place = {row_number(row, ORDINAL), row_number(row, OFFSET)},
        .data_offset = sqlite3_column_int64(row, DATA_OFFSET),
        .decoded_offset = row_number(row, DECODED_OFFSET),
        .progress = (enum dbgfs_progress)row_number(row, PROGRESS),
        .resume = {row_number(row, RESUME_ORDINAL), row_number(row, RESUME_OFFSET)},
    };
    if (sqlite3_column_type(row, KEY) == SQLITE_NULL) {
        file.key = file.root;
        file.size = row_number(row, ROOT_SIZE);
        file.progress = DBGFS_UNSEEN;
    }
    if (*row_view(row, TRAIL))
        file.name = text_copy(row_view(row, NAME));
    else if (dbgfs_file_is_root(&file))
        file.name = text_copy(path);
    else
        file.name = memory_check(strndup(path, name_length_decompressed(path)));
    return file;
}

static bool collect_row(void *files, sqlite3_stmt *row)
{
    VECTOR_PUSH((struct dbgfs_files *)files, row_file(row));
    return true;
}

struct visit {
    label_visitor *visit;
    void *context;
};

static bool visit_row(void *context, sqlite3_stmt *row)
{
    const struct visit *visit = context;
    AUTO_FILE struct dbgfs_file file = row_file(row);
    return visit->visit(visit->context, row_view(row, LABEL), &file);
}

static const char between_labels[] =
    "SELECT " FILE_COLUMNS ", label FROM labels CROSS JOIN nodes n ON n.number = node"
    " CROSS JOIN listing l INDEXED BY listing_by_root ON l.root = n.root"
    " WHERE label BETWEEN ?1 AND ?2 "
    "UNION ALL SELECT " FILE_COLUMNS ", label FROM names CROSS JOIN listing l USING(entry)"
    " LEFT JOIN nodes n ON n.key IN (l.root, l.inner) AND n.trail = ''"
    " WHERE label BETWEEN ?1 AND ?2";

struct dbgfs_error *catalog_each(struct catalog *catalog, const char *prefix, label_visitor *visit,
                                 void *context)
{
    AUTO_FREE char *last = text_format("%s\xff\xff", prefix);
    return database_query(catalog->database, visit_row, &(struct visit){visit, context},
                          between_labels, "tt", prefix, last);
}

/* Adds the file with `key` or, if that is NULL, those that have `question` as a label. */
static struct dbgfs_error *ask(struct catalog *catalog, const char *question,
                               const struct digest *key, struct dbgfs_files *files)
{
    const unsigned revision = database_revision(catalog->database);
    if (answers_recall(&catalog->answers, revision, question, files))
        return NULL;
    const size_t first = files->count;
    TRY(key ? database_query(catalog->database, collect_row, files,
                             "SELECT " FILE_COLUMNS " FROM nodes n CROSS JOIN listing l"
                             " ON l.root = n.root WHERE n.key = ? ORDER BY l.source LIMIT 1",
                             "d", key)
            : database_query(catalog->database, collect_row, files, between_labels, "tt", question,
                             question));
    const size_t count = files->count - first;
    answers_note(&catalog->answers, revision, question, count > 0 ? &files->items[first] : NULL,
                 count);
    return NULL;
}

struct dbgfs_error *catalog_find(struct catalog *catalog, const char *label,
                                 struct dbgfs_files *files)
{
    return ask(catalog, label, NULL, files);
}

struct dbgfs_error *catalog_get(struct catalog *catalog, const struct digest *key,
                                struct dbgfs_file *file)
{
    AUTO_FILES struct dbgfs_files files = {0};
    TRY(ask(catalog, digest_format(key).hex, key, &files));
    if (files.count == 0)
        return dbgfs_error_new(DBGFS_ABSENT, "no longer in the sources");
    *file = TAKE(files.items[0]);
    return NULL;
}

struct dbgfs_error *catalog_members(struct catalog *catalog, const struct dbgfs_file *container,
                                    struct dbgfs_files *files)
{
    return database_query(catalog->database, collect_row, files,
                          "SELECT " FILE_COLUMNS " FROM nodes n CROSS JOIN"
                          " (SELECT ?2 source, ?3 path, ?4 root, 0 size) l"
                          " WHERE n.parent = ?1 ORDER BY n.ordinal",
                          "ditd", &container->key, (int64_t)container->source, container->root_path,
                          &container->root);
}

struct dbgfs_error *catalog_unfinished(struct catalog *catalog, size_t source,
                                       struct dbgfs_files *files)
{
    return database_query(catalog->database, collect_row, files,
                          "SELECT " FILE_COLUMNS " FROM listing l LEFT JOIN nodes n"
                          " ON n.key = l.root WHERE l.source = ? AND n.progress IS NOT 0"
                          " ORDER BY l.size, l.path",
                          "i", (int64_t)source);
}

static bool collect_text(void *texts, sqlite3_stmt *row)
{
    VECTOR_PUSH((struct texts *)texts, row_text(row, 0));
    return true;
}

struct dbgfs_error *catalog_problems(struct catalog *catalog, size_t source, struct texts *lines)
{
    return database_query(catalog->database, collect_text, lines,
                          "SELECT l.path || p.trail || ': ' || p.text FROM problems p"
                          " CROSS JOIN listing l ON l.root = p.root AND l.source = ? ORDER BY 1",
                          "i", (int64_t)source);
}
