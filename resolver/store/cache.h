/*
 * The blob cache: one file for each identity, shared by any number of processes.
 *
 * A file appears whole, by a rename. Its access time orders eviction, and a shared flock keeps it
 * while it is open.
 */
#pragma once

#include "base/text.h"
#include "dbgfs/blob.h"

struct cache;

/* Creates the directory if need be. Refuses another user's. Close `*cache` either way. */
struct dbgfs_error *cache_open(const char *directory, uint64_t limit, struct cache **cache);
void cache_close(struct cache *cache);
DEFINE_AUTO(struct cache, cache_close)

const char *cache_directory(const struct cache *cache);
uint64_t cache_limit(const struct cache *cache);

/* NULL if it is not cached. A file that fails its checks is removed. */
struct dbgfs_blob *cache_get(struct cache *cache, const struct digest *identity);
bool cache_has(const struct cache *cache, const struct digest *identity);

/* A file being written, which nobody else sees. It starts zeroed. */
struct draft {
    char *path;
    int fd;
    const uint32_t *crc; /* A writer that knows the CRC-32 of it all spares the commit a reading. */
};

/* Does nothing if the draft is already started. */
struct dbgfs_error *draft_start(struct cache *cache, struct draft *draft);
void draft_discard(struct draft *draft);
#define AUTO_DRAFT CLEANUP(draft_discard)

/* Publishes the draft's whole file and leaves the draft zeroed. `blob` may be NULL. */
struct dbgfs_error *draft_commit(struct cache *cache, struct draft *draft, struct digest identity,
                                 struct dbgfs_blob **blob);

struct cache_usage {
    uint64_t size;
    size_t files;
};

/* Removes abandoned drafts, then the least recently used files until `size` bytes are left. */
struct dbgfs_error *cache_trim(struct cache *cache, uint64_t size, struct cache_usage *usage);

/* Files that were open may have kept the cache past its limit. */
void cache_enforce_limit(struct cache *cache);

/* Reads every file, removes those that fail their checksum, and adds their paths to `damaged`. */
struct dbgfs_error *cache_verify(struct cache *cache, struct texts *damaged);
