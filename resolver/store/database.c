#include "store/database.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/tree.h"
#include "store/checked_pages.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/file.h>

enum {
    BUSY_TIMEOUT_MS = 60000,
    MAX_LOG_PAGES = 500,
};

struct prepared {
    const char *sql;
    sqlite3_stmt *statement;
};

struct database {
    char *path;
    int version;
    const char *schema;
    atomic_uint epoch;
    atomic_uint revision;
    _Atomic int64_t polled_at;

    pthread_mutex_t lock; /* Recursive, for the statements of a transaction. */
    sqlite3 *connection;
    ino_t inode;
    unsigned data_version;
    bool in_transaction;
    bool damaged;
    VECTOR(struct prepared) statements;
};

static struct dbgfs_error *failure(struct database *database)
{
    const int code = sqlite3_errcode(database->connection);
    /* The statements are constants, so a plain error means that a table is not as it should be. */
    database->damaged |= code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR;
    return dbgfs_error_new(database->damaged ? DBGFS_STALE : DBGFS_SYSTEM, "%s: %s", database->path,
                           sqlite3_errmsg(database->connection));
}

static struct dbgfs_error *execute(struct database *database, const char *sql)
{
    return sqlite3_exec(database->connection, sql, NULL, NULL, NULL) == SQLITE_OK
               ? NULL
               : failure(database);
}

static void disconnect(struct database *database)
{
    VECTOR_EACH(prepared, &database->statements)
        sqlite3_finalize(prepared->statement);
    database->statements.count = 0;
    sqlite3_close(TAKE(database->connection));
}

static int read_version(void *version, int count, char **values, char **names)
{
    (void)count, (void)names;
    *(int *)version = (int)strtol(values[0], NULL, 10);
    return 0;
}

/* Every start reads the log, so a long one is emptied unless that means waiting for a reader. */
static int on_commit(void *context, sqlite3 *connection, const char *name, int pages)
{
    (void)context;
    if (pages >= MAX_LOG_PAGES) {
        sqlite3_busy_timeout(connection, 0);
        sqlite3_wal_checkpoint_v2(connection, name, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
        sqlite3_busy_timeout(connection, BUSY_TIMEOUT_MS);
    }
    return SQLITE_OK;
}

static struct dbgfs_error *connect(struct database *database)
{
    /* SQLite gives its other files the mode of this one. */
    struct stat status;
    mknod(database->path, S_IFREG | 0600, 0);
    if (stat(database->path, &status) != 0)
        return dbgfs_error_errno("%s", database->path);
    database->inode = status.st_ino;
    if (checked_pages_open(database->path, &database->connection) != SQLITE_OK)
        return failure(database);
    sqlite3_busy_timeout(database->connection, BUSY_TIMEOUT_MS);
    /* Moving the log into the database waits for the disk, so it is left until the log is long. */
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_wal_hook(database->connection, on_commit, NULL);
    int version = 0;
    if (sqlite3_exec(database->connection, "PRAGMA user_version", read_version, &version, NULL))
        return failure(database);
    if (version != 0 && version != database->version) {
        database->damaged = true;
        return dbgfs_error_new(DBGFS_STALE, "%s: unknown version", database->path);
    }
    /* Nothing is worth a wait for the disk until the tables exist. */
    AUTO_FREE char *mark = text_format("PRAGMA user_version = %d;", database->version);
    AUTO_FREE char *sql = text_format(
        "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; PRAGMA temp_store = MEMORY;"
        "PRAGMA cache_size = -16000;"
        "BEGIN %s; %s %s COMMIT; PRAGMA synchronous = NORMAL",
        version ? "" : "IMMEDIATE", database->schema, version ? "" : mark);
    return execute(database, sql);
}

static void remove_damaged(struct database *database)
{
    struct stat status;
    /* Another process may have rebuilt it already. */
    if (stat(database->path, &status) == 0 && status.st_ino != database->inode)
        return;
    static const char *const suffixes[] = {"-wal", "-shm", ""};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        AUTO_FREE char *path = text_format("%s%s", database->path, suffixes[i]);
        unlink(path);
    }
}

static struct dbgfs_error *reconnect(struct database *database)
{
    /* Two processes must not create or replace the file at once. */
    AUTO_FREE char *directory = path_parent(database->path);
    TRY(directory_make(directory, 0700));
    AUTO_CLOSE int guard = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    flock(guard, LOCK_EX);
    if (database->connection)
        database->epoch++;
    database->revision++;
    for (int attempt = 0;; attempt++) {
        disconnect(database);
        if (TAKE(database->damaged))
            remove_damaged(database);
        struct dbgfs_error *error = connect(database);
        if (error)
            disconnect(database);
        if (!database->damaged || attempt > 0)
            return error;
        dbgfs_error_free(error);
    }
}

static struct dbgfs_error *ensure_connected(struct database *database)
{
    const bool usable = database->connection && (!database->damaged || database->in_transaction);
    return usable ? NULL : reconnect(database);
}

struct database *database_create(const char *path, int version, const char *schema)
{
    struct database *new = NEW(struct database);
    new->path = text_copy(path);
    new->version = version;
    new->schema = schema;
    new->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    new->epoch = 1;
    return new;
}

void database_close(struct database *database)
{
    disconnect(database);
    free(database->statements.items);
    free(database->path);
    free(database);
}

unsigned database_epoch(const struct database *database)
{
    return database->epoch;
}

unsigned database_revision(struct database *database)
{
    /* Looking takes a lock on the file, which is much of the cost of a query. */
    const int64_t now = clock_ms();
    if (database->polled_at < now) {
        database->revision += dbgfs_failed(DATABASE_RUN(database, "PRAGMA data_version", ""));
        database->polled_at = now;
    }
    return database->revision;
}

static void notice_changes(struct database *database)
{
    const unsigned before = database->data_version;
    sqlite3_file_control(database->connection, NULL, SQLITE_FCNTL_DATA_VERSION,
                         &database->data_version);
    database->revision += database->data_version != before || database->damaged;
}

static sqlite3_stmt *prepare(struct database *database, const char *sql)
{
    VECTOR_EACH(prepared, &database->statements)
        if (prepared->sql == sql)
            return prepared->statement;
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL) == SQLITE_OK)
        VECTOR_PUSH(&database->statements, (struct prepared){sql, statement});
    return statement;
}

struct dbgfs_error *database_query(struct database *database, row_reader *read, void *context,
                                   const char *sql, const char *types, ...)
{
    LOCK(&database->lock);
    TRY(ensure_connected(database));
    sqlite3_stmt *statement = prepare(database, sql);
    if (!statement)
        return failure(database);
    va_list arguments;
    va_start(arguments, types);
    for (int i = 0; types[i]; i++) {
        if (types[i] == 't')
            sqlite3_bind_text(statement, i + 1, va_arg(arguments, const char *), -1, NULL);
        else if (types[i] == 'i')
            sqlite3_bind_int64(statement, i + 1, va_arg(arguments, int64_t));
        else
            sqlite3_bind_blob(statement, i + 1, va_arg(arguments, const struct digest *),
                              sizeof(struct digest), NULL);
    }
    va_end(arguments);
    int result = sqlite3_step(statement);
    while (result == SQLITE_ROW && (!read || read(context, statement)))
        result = sqlite3_step(statement);
    struct dbgfs_error *error =
        result == SQLITE_ROW || result == SQLITE_DONE ? NULL : failure(database);
    sqlite3_reset(statement);
    notice_changes(database);
    return error;
}

struct dbgfs_error *database_transact(struct database *database, bool shared,
                                      transaction_body *body, const void *context)
{
    LOCK(&database->lock);
    TRY(DATABASE_RUN(database, shared ? "BEGIN IMMEDIATE" : "BEGIN", ""));
    database->in_transaction = true;
    struct dbgfs_error *error = body(database, context);
    if (!error)
        error = DATABASE_RUN(database, "COMMIT", "");
    if (error)
        sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL);
    database->in_transaction = false;
    database->revision++;
    return error;
}

static bool read_verdict(void *is_sound, sqlite3_stmt *row)
{
    AUTO_FREE char *verdict = row_text(row, 0);
    return *(bool *)is_sound = verdict && text_equal(verdict, "ok");
}

struct dbgfs_error *database_verify(struct database *database, bool *is_sound)
{
    LOCK(&database->lock);
    struct dbgfs_error *error =
        database_query(database, read_verdict, is_sound, "PRAGMA main.integrity_check(1)", "");
    if (dbgfs_error_catch(&error, DBGFS_STALE) || (!error && !*is_sound)) {
        *is_sound = false;
        database->damaged = true;
        return reconnect(database);
    }
    return error;
}

char *row_text(sqlite3_stmt *row, int column)
{
    const unsigned char *text = sqlite3_column_text(row, column);
    return text ? text_copy((const char *)text) : NULL;
}

struct digest row_digest(sqlite3_stmt *row, int column)
{
    struct digest digest = {0};
    const void *bytes = sqlite3_column_blob(row, column);
    if (sqlite3_column_bytes(row, column) == sizeof digest)
        memcpy(&digest, bytes, sizeof digest);
    return digest;
}
