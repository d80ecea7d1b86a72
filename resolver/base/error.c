#include "dbgfs/error.h"

#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <string.h>

struct dbgfs_error *dbgfs_error_new(enum dbgfs_error_code code, const char *format, ...)
{
    struct dbgfs_error *error = NEW(struct dbgfs_error);
    error->code = code;
    error->message = TEXT_FORMAT_ARGUMENTS(format);
    return error;
}

struct dbgfs_error *dbgfs_error_errno(const char *format, ...)
{
    const int cause = errno;
    AUTO_FREE char *subject = TEXT_FORMAT_ARGUMENTS(format);
    return dbgfs_error_new(DBGFS_SYSTEM, "%s: %s", subject, strerror(cause));
}

struct dbgfs_error *dbgfs_error_wrap(struct dbgfs_error *error, const char *format, ...)
{
    if (!error)
        return NULL;
    AUTO_FREE char *context = TEXT_FORMAT_ARGUMENTS(format);
    AUTO_FREE char *cause = error->message;
    error->message = text_format("%s: %s", context, cause);
    return error;
}

struct dbgfs_error *dbgfs_error_copy(const struct dbgfs_error *error)
{
    struct dbgfs_error *copy = NEW(struct dbgfs_error);
    *copy = *error;
    copy->message = text_copy(error->message);
    return copy;
}

void dbgfs_error_free(struct dbgfs_error *error)
{
    if (error)
        free(error->message);
    free(error);
}

bool dbgfs_error_catch(struct dbgfs_error **error, enum dbgfs_error_code code)
{
    if (!*error || (*error)->code != code)
        return false;
    dbgfs_error_free(TAKE(*error));
    return true;
}

bool dbgfs_failed(struct dbgfs_error *error)
{
    const bool failed = error != NULL;
    dbgfs_error_free(error);
    return failed;
}
