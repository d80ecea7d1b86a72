/* Errors are values. A function that can fail returns NULL or an error that the caller owns. */
#pragma once

#include <stdbool.h>

enum dbgfs_error_code {
    DBGFS_ABSENT,    /* The sources were searched and do not hold it. */
    DBGFS_CORRUPT,   /* The input is damaged, or of a form that dbgfs does not read. */
    DBGFS_TRUNCATED, /* A compressed stream ends early; what came before is sound. */
    DBGFS_CHECKSUM,  /* The input decoded, but some bytes since the last checksum are wrong. */
    DBGFS_LIMIT,     /* The input is past a documented limit. */
    DBGFS_STALE,     /* A source file changed while it was in use. */
    DBGFS_CANCELLED, /* The caller gave up. */
    DBGFS_SYSTEM,    /* The machine failed; the same request may work later. */
};

struct dbgfs_error {
    enum dbgfs_error_code code;
    char *message;    /* May hold names from sources: escape it before printing. */
    bool is_reported; /* The user has been told of the cause. */
};

#define DBGFS_PRINTF(format_index) __attribute__((format(printf, format_index, format_index + 1)))
#define DBGFS_NEW_ERROR __attribute__((returns_nonnull, warn_unused_result))

struct dbgfs_error *dbgfs_error_new(enum dbgfs_error_code code, const char *format, ...)
    DBGFS_PRINTF(2) DBGFS_NEW_ERROR;

/* A DBGFS_SYSTEM error that ends with the text of errno. */
struct dbgfs_error *dbgfs_error_errno(const char *format, ...) DBGFS_PRINTF(1) DBGFS_NEW_ERROR;

/* Puts "context: " before the message, and returns `error`. NULL stays NULL. */
struct dbgfs_error *dbgfs_error_wrap(struct dbgfs_error *error, const char *format, ...)
    DBGFS_PRINTF(2);

struct dbgfs_error *dbgfs_error_copy(const struct dbgfs_error *error) DBGFS_NEW_ERROR;
void dbgfs_error_free(struct dbgfs_error *error);

/* If `*error` has this code, frees it, sets it to NULL and returns true. */
bool dbgfs_error_catch(struct dbgfs_error **error, enum dbgfs_error_code code);

/* Whether the input is at fault, so that trying again is of no use. NULL is no damage. */
static inline bool dbgfs_error_is_damage(const struct dbgfs_error *error)
{
    return error && (error->code == DBGFS_CORRUPT || error->code == DBGFS_TRUNCATED ||
                     error->code == DBGFS_CHECKSUM || error->code == DBGFS_LIMIT);
}

/* Frees `error`, for callers with no use for the cause. Returns whether there was one. */
bool dbgfs_failed(struct dbgfs_error *error);

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        struct dbgfs_error *try_error = (call);                                                    \
        if (try_error)                                                                             \
            return try_error;                                                                      \
    } while (0)
