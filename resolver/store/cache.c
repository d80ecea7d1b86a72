#include "store/cache.h"

#include "base/path.h"
#include "base/tree.h"
#include "store/seal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/statvfs.h>

enum {
    BLOCK_SIZE = 512, /* The unit of st_blocks. */
    LOW_SPACE = 1 << 30,
};

struct cache {
    char *directory;
    char *blobs;
    char *drafts;
    char *tally; /* A file that holds the total size, and whose lock orders changes to it. */
    uint64_t limit;
    atomic_bool swept;
};

struct cached_file {
    const char *name;
    uint64_t size;
    struct timespec used;
};

static struct dbgfs_error *make_directories(const struct cache *cache)
{
    const char *const paths[] = {cache->directory, cache->blobs, cache->drafts};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        TRY(directory_make(paths[i], 0700));
        struct stat status;
        if (stat(paths[i], &status) != 0)
            return dbgfs_error_errno("%s", paths[i]);
        /* The top one may be a volume that root provides. */
        if (status.st_uid != geteuid() && (i > 0 || status.st_uid != 0))
            return dbgfs_error_new(DBGFS_SYSTEM, "%s belongs to another user", paths[i]);
    }
    return NULL;
}

struct dbgfs_error *cache_open(const char *directory, uint64_t limit, struct cache **cache)
{
    struct cache *new = *cache = NEW(struct cache);
    new->directory = path_absolute(directory);
    new->blobs = path_join(new->directory, "blobs");
    new->drafts = path_join(new->directory, "drafts");
    new->tally = path_join(new->blobs, ".tally");
    new->limit = limit;
    return make_directories(new);
}

const char *cache_directory(const struct cache *cache)
{
    return cache->directory;
}

uint64_t cache_limit(const struct cache *cache)
{
    return cache->limit;
}

static char *blob_path(const struct cache *cache, const struct digest *identity)
{
    return path_join(cache->blobs, digest_format(identity).hex);
}

bool cache_has(const struct cache *cache, const struct digest *identity)
{
    AUTO_FREE char *path = blob_path(cache, identity);
    return access(path, F_OK) == 0;
}

struct dbgfs_blob *cache_get(struct cache *cache, const struct digest *identity)
{
    AUTO_FREE char *path = blob_path(cache, identity);
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0 || flock(fd, LOCK_SH) != 0)
        return NULL;
    uint64_t size = 0;
    if (dbgfs_failed(seal_check(fd, identity, false, &size))) {
        unlink(path);
        return NULL;
    }
    futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}});
    return dbgfs_blob_of_cached(file_take(&fd), size, *identity);
}

static bool remove_unless_open(const char *directory, const char *name)
{
    AUTO_FREE char *path = path_join(directory, name);
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CLOEXEC);
    return fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 && unlink(path) == 0;
}

static void sweep_drafts(struct cache *cache)
{
    AUTO_TEXTS struct texts names = {0};
    cache->swept = true;
    if (!dbgfs_failed(directory_names(AT_FDCWD, cache->drafts, &names)))
        VECTOR_EACH(name, &names)
            remove_unless_open(cache->drafts, *name);
}

static int least_recent_first(const void *a, const void *b)
{
    const struct timespec *x = &((const struct cached_file *)a)->used;
    const struct timespec *y = &((const struct cached_file *)b)->used;
    return x->tv_sec != y->tv_sec ? COMPARE(x->tv_sec, y->tv_sec) : COMPARE(x->tv_nsec, y->tv_nsec);
}

static struct dbgfs_error *lock_tally(const struct cache *cache, int *fd)
{
    *fd = open(cache->tally, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return *fd >= 0 && flock(*fd, LOCK_EX) == 0 ? NULL : dbgfs_error_errno("%s", cache->tally);
}

/* If more than `size` is in use, evicts down to `target`. */
static struct dbgfs_error *evict(struct cache *cache, int tally, uint64_t size, uint64_t target,
                                 struct cache_usage *usage)
{
    AUTO_TEXTS struct texts names = {0};
    TRY(dbgfs_error_wrap(directory_names(AT_FDCWD, cache->blobs, &names), "%s", cache->blobs));
    AUTO_VECTOR VECTOR(struct cached_file) files = {0};
    *usage = (struct cache_usage){0};
    VECTOR_EACH(name, &names) {
        AUTO_FREE char *path = path_join(cache->blobs, *name);
        struct stat status;
        if (**name == '.' || stat(path, &status) != 0)
            continue;
        const uint64_t used = (uint64_t)status.st_blocks * BLOCK_SIZE;
        VECTOR_PUSH(&files, (struct cached_file){*name, used, status.st_atim});
        usage->size += used;
        usage->files++;
    }
    VECTOR_SORT(&files, least_recent_first);
    if (usage->size <= size)
        target = size;
    VECTOR_EACH(file, &files) {
        if (usage->size > target && remove_unless_open(cache->blobs, file->name)) {
            usage->size -= file->size;
            usage->files--;
        }
    }
    return file_write(tally, 0, &usage->size, sizeof usage->size);
}

static uint64_t free_space(const struct cache *cache)
{
    struct statvfs disk;
    return statvfs(cache->drafts, &disk) == 0 && disk.f_blocks > 0
               ? (uint64_t)disk.f_bavail * disk.f_frsize
               : UINT64_MAX / 2;
}

static struct dbgfs_error *account(struct cache *cache, uint64_t added)
{
    AUTO_CLOSE int tally = -1;
    TRY(lock_tally(cache, &tally));
    uint64_t total = 0;
    const bool is_counted = pread(tally, &total, sizeof total, 0) == sizeof total;
    total += added;
    /* It leaves as much of the disk free as it takes, so that there is room for the next file. */
    const uint64_t limit =
        is_counted ? MIN(cache->limit, (total + free_space(cache)) / 2) : cache->limit;
    if (is_counted && total <= limit)
        return file_write(tally, 0, &total, sizeof total);
    /* A little more goes, so that the next file does not cost another listing. */
    struct cache_usage usage;
    return evict(cache, tally, limit, limit - limit / 16, &usage);
}

struct dbgfs_error *draft_start(struct cache *cache, struct draft *draft)
{
    if (!cache->swept)
        sweep_drafts(cache);
    /* Something else may have filled the disk since the last file was added. */
    if (!draft->path && free_space(cache) < LOW_SPACE)
        dbgfs_error_free(account(cache, 0));
    while (!draft->path) {
        AUTO_FREE char *path = path_join(cache->drafts, "XXXXXX");
        AUTO_CLOSE int fd = mkostemp(path, O_CLOEXEC);
        struct stat status;
        if (fd < 0 && errno == ENOENT)
            TRY(make_directories(cache)); /* Someone deleted the cache. */
        else if (fd < 0 || flock(fd, LOCK_SH) != 0 || fstat(fd, &status) != 0)
            return dbgfs_error_errno("cannot write to the cache in %s", cache->directory);
        else if (status.st_nlink > 0) /* Else a sweep came before the lock. */
            *draft = (struct draft){.path = TAKE(path), .fd = file_take(&fd)};
    }
    return NULL;
}

void draft_discard(struct draft *draft)
{
    if (!draft->path)
        return;
    unlink(draft->path);
    close(draft->fd);
    free(draft->path);
    *draft = (struct draft){0};
}

struct dbgfs_error *draft_commit(struct cache *cache, struct draft *draft, struct digest identity,
                                 struct dbgfs_blob **blob)
{
    uint64_t size = 0;
    TRY(dbgfs_error_wrap(seal_write(draft->fd, &identity, draft->crc, &size), "%s",
                         cache->directory));
    AUTO_FREE char *path = blob_path(cache, &identity);
    struct stat status;
    if (fstat(draft->fd, &status) != 0)
        return dbgfs_error_errno("%s", draft->path);
    /* If the cache was deleted meanwhile, the open file still serves this request. */
    if (rename(draft->path, path) == 0)
        TRY(account(cache, (uint64_t)status.st_blocks * BLOCK_SIZE));
    else if (errno != ENOENT)
        return dbgfs_error_errno("%s", path);
    free(draft->path);
    struct dbgfs_blob *made = dbgfs_blob_of_cached(TAKE(*draft).fd, size, identity);
    if (blob)
        *blob = made;
    else
        dbgfs_blob_release(made);
    return NULL;
}

struct dbgfs_error *cache_trim(struct cache *cache, uint64_t size, struct cache_usage *usage)
{
    sweep_drafts(cache);
    AUTO_CLOSE int tally = -1;
    TRY(lock_tally(cache, &tally));
    return evict(cache, tally, size, size, usage);
}

struct dbgfs_error *cache_verify(struct cache *cache, struct texts *damaged)
{
    AUTO_TEXTS struct texts names = {0};
    TRY(dbgfs_error_wrap(directory_names(AT_FDCWD, cache->blobs, &names), "%s", cache->blobs));
    VECTOR_EACH(name, &names) {
        AUTO_FREE char *path = path_join(cache->blobs, *name);
        AUTO_CLOSE int fd = **name == '.' ? -1 : open(path, O_RDONLY | O_NOATIME | O_CLOEXEC);
        uint64_t size = 0;
        struct digest identity;
        if (fd >= 0 &&
            (!digest_parse(*name, &identity) ||
             dbgfs_failed(seal_check(fd, &identity, true, &size))) &&
            unlink(path) == 0)
            texts_add(damaged, path);
    }
    return NULL;
}

void cache_enforce_limit(struct cache *cache)
{
    if (cache->swept)
        dbgfs_error_free(account(cache, 0));
}

void cache_close(struct cache *cache)
{
    free(cache->directory);
    free(cache->blobs);
    free(cache->drafts);
    free(cache->tally);
    free(cache);
}
