/* Takes the place of net/libcurl.c: a static program cannot safely load a shared library. */
#include "net/libcurl.h"

const struct libcurl *const libcurl = NULL;

struct dbgfs_error *libcurl_load(void)
{
    return dbgfs_error_new(DBGFS_SYSTEM, "this static dbgfs cannot read URLs; download the file, "
                                         "or use a build with shared libraries");
}
