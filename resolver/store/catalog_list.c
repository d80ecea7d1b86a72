/* This process's listing of the roots that its sources hold. */
#include "store/catalog_private.h"

#include "store/labels.h"

struct listing {
    int64_t source;
    const struct roots *roots;
    bool replace;
};

struct comparison {
    VECTOR(const struct root *) wanted; /* Sorted. */
    bool *is_listed;
    VECTOR(int64_t) gone;
};

void roots_clear(struct roots *roots)
{
    VECTOR_EACH(root, roots)
        free(root->path);
    free(roots->items);
    *roots = (struct roots){0};
}

static int by_key_and_path(const void *a, const void *b)
{
    const struct root *x = *(const struct root *const *)a;
    const struct root *y = *(const struct root *const *)b;
    const int order = memcmp(&x->key, &y->key, sizeof x->key);
    return order ? order : strcmp(x->path, y->path);
}

static bool compare_row(void *context, sqlite3_stmt *row)
{
    struct comparison *comparison = context;
    AUTO_FREE char *path = row_text(row, 2);
    const struct root *listed = &(struct root){row_digest(row, 1), path, 0};
    const struct root **found = bsearch(&listed, comparison->wanted.items, comparison->wanted.count,
                                        sizeof listed, by_key_and_path);
    if (found)
        comparison->is_listed[found - comparison->wanted.items] = true;
    else
        VECTOR_PUSH(&comparison->gone, sqlite3_column_int64(row, 0));
    return true;
}

static void comparison_clear(struct comparison *comparison)
{
    free(comparison->wanted.items);
    free(comparison->is_listed);
    free(comparison->gone.items);
}

static struct dbgfs_error *list_root(struct database *database, int64_t source,
                                     const struct root *root)
{
    const struct digest inner = dbgfs_member_key(&root->key, 0);
    TRY(DATABASE_RUN(database, "INSERT INTO listing VALUES(NULL, ?, ?, ?, ?, ?)", "iddti", source,
                     &root->key, &inner, root->path, (int64_t)root->size));
    AUTO_TEXTS struct texts labels = {0};
    labels_of_name(root->path, &labels);
    VECTOR_EACH(label, &labels)
        TRY(DATABASE_RUN(database, "INSERT OR IGNORE INTO names VALUES(?, last_insert_rowid())",
                         "t", *label));
    return NULL;
}

/* Only the differences are written, since one new file must not cost a large directory dear. */
static struct dbgfs_error *write_listing(struct database *database, const void *context)
{
    const struct listing *listing = context;
    CLEANUP(comparison_clear) struct comparison comparison = {0};
    VECTOR_RESERVE(&comparison.wanted, listing->roots->count);
    VECTOR_EACH(root, listing->roots)
        VECTOR_PUSH(&comparison.wanted, root);
    VECTOR_SORT(&comparison.wanted, by_key_and_path);
    comparison.is_listed = memory_zeroed(comparison.wanted.count + 1, sizeof(bool));
    if (listing->replace)
        TRY(database_query(database, compare_row, &comparison,
                           "SELECT entry, root, path FROM listing WHERE source = ?", "i",
                           listing->source));
    VECTOR_EACH(entry, &comparison.gone) {
        TRY(DATABASE_RUN(database, "DELETE FROM listing WHERE entry = ?", "i", *entry));
        TRY(DATABASE_RUN(database, "DELETE FROM names WHERE entry = ?", "i", *entry));
    }
    for (size_t i = 0; i < comparison.wanted.count; i++)
        if (!comparison.is_listed[i])
            TRY(list_root(database, listing->source, comparison.wanted.items[i]));
    return NULL;
}

struct dbgfs_error *catalog_list(struct catalog *catalog, size_t source, const struct roots *roots,
                                 bool replace)
{
    return database_transact(catalog->database, false, write_listing,
                             &(struct listing){(int64_t)source, roots, replace});
}
