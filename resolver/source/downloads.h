/* One file from a store: asking for it, checking it, and keeping it in the cache. */
#pragma once

#include "net/debuginfod.h"
#include "source/site.h"

struct want {
    struct dbgfs_id build;
    enum debuginfod_kind kind;
    const char *path; /* From debuginfod_path. */
};

struct download {
    struct site *site;
    struct dbgfs_blob *blob; /* Its identity changes with its bytes. */
    bool is_makeshift;       /* It has only symbols, so another store may have better. */
};

void download_clear(struct download *download);
#define AUTO_DOWNLOAD CLEANUP(download_clear)

/* Waits until no other thread is fetching this path. */
struct claim *downloads_claim(struct dbgfs_resolver *resolver, const char *path);

/* Whether the cache has what this store once sent. */
bool downloads_recall(struct site *site, const char *path, struct download *download);

/* Asks all the stores at once. Every failure but DBGFS_ABSENT is DBGFS_SYSTEM. */
struct dbgfs_error *downloads_fetch(struct site *const *sites, size_t count,
                                    const struct want *want, struct download *download);

/* Makes it one of its store's roots. */
struct dbgfs_error *downloads_list(const struct download *download, const char *path);

/* Opens such a root, and fetches it again if the cache has lost it. */
struct dbgfs_error *downloads_open(struct site *site, const char *root_path,
                                   struct dbgfs_blob **blob);
