/* One SQLite connection, shared by threads, on a file that is rebuilt when it is damaged. */
#pragma once

#include "base/digest.h"
#include "base/text.h"

#include <sqlite3.h>

struct database;

/* Connects at the first query. `schema` creates whatever is missing; `version` marks the file. */
struct database *database_create(const char *path, int version, const char *schema);
void database_close(struct database *database);

/* Rises whenever the connection is replaced, which empties the temporary tables. */
unsigned database_epoch(const struct database *database);

/*
 * Rises with every transaction, and with what other processes write. That shows within a
 * millisecond, and no later than in any query.
 */
unsigned database_revision(struct database *database);

/* Takes a row. False ends the query. */
typedef bool row_reader(void *context, sqlite3_stmt *row);

/*
 * Runs one statement, whose text must be a constant. `types` has a letter for each argument:
 * 't' a string or NULL, 'i' an int64_t, 'd' a digest by pointer or NULL. `read` may be NULL.
 */
struct dbgfs_error *database_query(struct database *database, row_reader *read, void *context,
                                   const char *sql, const char *types, ...);
#define DATABASE_RUN(database, ...) database_query(database, NULL, NULL, __VA_ARGS__)

typedef struct dbgfs_error *transaction_body(struct database *database, const void *context);

/* Runs `body` alone and atomically. Without `shared` it may change only temporary tables. */
struct dbgfs_error *database_transact(struct database *database, bool shared,
                                      transaction_body *body, const void *context);

/* Reads the whole file, and starts a new one if it is damaged. */
struct dbgfs_error *database_verify(struct database *database, bool *is_sound);

/* A column as a new string, or NULL. */
char *row_text(sqlite3_stmt *row, int column);
struct digest row_digest(sqlite3_stmt *row, int column);
