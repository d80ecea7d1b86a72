#include "net/libcurl.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

static struct libcurl functions;
static char failure[512];

const struct libcurl *const libcurl = &functions;

static void load(void)
{
    void *library = dlopen("libcurl.so.4", RTLD_LAZY);
    bool is_whole = library != NULL;
#define LIBCURL_FIND(name) is_whole = is_whole && (functions.name = dlsym(library, "curl_" #name));
    LIBCURL_FUNCTIONS(LIBCURL_FIND)
    if (!is_whole)
        snprintf(failure, sizeof failure, "%s", dlerror());
}

struct dbgfs_error *libcurl_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return *failure ? dbgfs_error_new(DBGFS_SYSTEM, "URLs need libcurl 7.88 or later: %s", failure)
                    : NULL;
}
