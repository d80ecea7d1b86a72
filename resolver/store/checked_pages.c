#include "store/checked_pages.h"

#include "base/memory.h"

#include <stdint.h>
#include <string.h>
#include <xxhash.h>

#define VFS_NAME "dbgfs"

enum {
    PAGE_SIZE = 4096,
    SUM_SIZE = sizeof(uint64_t),
};

/* A file's methods, with two replaced. It lies after the real file's own fields. */
struct methods {
    sqlite3_io_methods checked;
    const sqlite3_io_methods *real;
};

static const sqlite3_io_methods *real_methods(const sqlite3_file *file)
{
    return ((const struct methods *)file->pMethods)->real;
}

static uint64_t sum_of(const void *page, sqlite3_int64 offset)
{
    return XXH3_64bits_withSeed(page, PAGE_SIZE - SUM_SIZE, (uint64_t)offset);
}

static int read_checked(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    const int result = real_methods(file)->xRead(file, bytes, size, offset);
    if (result != SQLITE_OK || size != PAGE_SIZE)
        return result;
    const uint64_t sum = sum_of(bytes, offset);
    return memcmp((char *)bytes + PAGE_SIZE - SUM_SIZE, &sum, SUM_SIZE) == 0 ? SQLITE_OK
                                                                             : SQLITE_CORRUPT;
}

static int write_checked(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    if (size != PAGE_SIZE)
        return real_methods(file)->xWrite(file, bytes, size, offset);
    uint64_t page[PAGE_SIZE / SUM_SIZE];
    memcpy(page, bytes, PAGE_SIZE);
    page[COUNT_OF(page) - 1] = sum_of(page, offset);
    return real_methods(file)->xWrite(file, page, size, offset);
}

static int open_checked(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                        int *given)
{
    sqlite3_vfs *real = sqlite3_vfs_find(NULL);
    const int result = real->xOpen(real, name, file, flags, given);
    if (result != SQLITE_OK || !(flags & SQLITE_OPEN_MAIN_DB))
        return result;
    struct methods *methods = (struct methods *)((char *)file + vfs->szOsFile) - 1;
    *methods = (struct methods){*file->pMethods, file->pMethods};
    methods->checked.xRead = read_checked;
    methods->checked.xWrite = write_checked;
    file->pMethods = &methods->checked;
    return SQLITE_OK;
}

/* SQLite's list of layers belongs to the process. */
static void register_layer(void)
{
    static sqlite3_vfs layer;
    layer = *sqlite3_vfs_find(NULL);
    layer.zName = VFS_NAME;
    layer.szOsFile += (int)sizeof(struct methods);
    layer.xOpen = open_checked;
    sqlite3_vfs_register(&layer, 0);
}

int checked_pages_open(const char *path, sqlite3 **connection)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_layer);
    int result =
        sqlite3_open_v2(path, connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, VFS_NAME);
    if (result == SQLITE_OK)
        result = sqlite3_exec(*connection, "PRAGMA page_size = 4096", NULL, NULL, NULL);
    if (result == SQLITE_OK)
        result =
            sqlite3_file_control(*connection, "main", SQLITE_FCNTL_RESERVE_BYTES, &(int){SUM_SIZE});
    return result;
}
