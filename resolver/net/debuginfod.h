/* Fetching from trees in debuginfod's layout: its servers, static stores and buckets alike. */
#pragma once

#include "base/text.h"
#include "dbgfs/id.h"
#include "net/remote.h"

/* Adds the URLs in a value of DEBUGINFOD_URLS, once each. file:// URLs are among them. */
void debuginfod_parse_urls(const char *value, struct texts *urls);

enum debuginfod_kind {
    DEBUGINFOD_DEBUGINFO,
    DEBUGINFOD_EXECUTABLE,
    DEBUGINFOD_DWP,
    DEBUGINFOD_GSYM,
    DEBUGINFOD_SOURCE,  /* `name` is the file's absolute path. */
    DEBUGINFOD_SECTION, /* `name` is the section's. */
};

/* "buildid/<id>/...", a path as remote.h and s3.h take it. The caller frees it. */
char *debuginfod_path(const struct dbgfs_id *id, enum debuginfod_kind kind, const char *name);

/* The reverse, for the kinds that have no name. */
bool debuginfod_parse_path(const char *path, struct dbgfs_id *id, enum debuginfod_kind *kind);

/*
 * Whether the server now has a file of another size at `path`. It is false after a failure. An
 * answer that it has not is remembered like a miss.
 */
bool debuginfod_is_replaced(struct remote *server, const char *path, uint64_t size);

struct debuginfod_query {
    const char *path;
    int fd;            /* A regular file, whose contents are replaced. */
    const char *magic; /* If set, a download that starts otherwise is dropped at once. */
    uint32_t *crc;     /* If set, gets the CRC-32 of the download. */
    /*
     * If set, judges each finished download: on another thread, one call at a time. DBGFS_ABSENT
     * counts as that server's miss, and any other error as its failure.
     */
    struct dbgfs_error *(*verify)(void *context, struct extent download);
    /* If set, told at the end how each server that was asked fared: NULL for the winner. */
    void (*answered)(void *context, size_t server, const struct dbgfs_error *outcome);
    void *context;
    struct net_watch *watch;
};

/*
 * Asks all servers at once, and downloads from one at a time until a file passes. `*winner` is
 * the index of its server. The result is DBGFS_ABSENT only if every server said so; the message
 * of any failure has each server's answer. A server's miss is remembered for a minute.
 */
struct dbgfs_error *debuginfod_fetch(struct remote *const *servers, size_t count,
                                     const struct debuginfod_query *query, size_t *winner);
