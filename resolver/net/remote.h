/*
 * A place that the user named by an http://, https:// or s3:// URL: one file, or a tree of them.
 * Below, `path` is relative to it and not escaped; "" is the place itself. A path with a "." or
 * ".." component is absent.
 */
#pragma once

#include "base/digest.h"
#include "net/net.h"

struct remote;

/* Whether `text` starts with one of the three schemes, in any letter case. */
bool remote_is_url(const char *text);

/* Reads the credentials that go with `url`. Makes no request. `net` must outlive the remote. */
struct dbgfs_error *remote_open(struct net *net, const char *url, struct remote **result);
void remote_close(struct remote *remote);
DEFINE_AUTO(struct remote, remote_close)

/* The URL without user, password or query: the only form to show or keep. */
const char *remote_name(const struct remote *remote);
/* Differs between URLs, and between credentials for one URL. */
struct digest remote_identity(const struct remote *remote);
/* Whether its requests carry a password, header, query or key of the user's. */
bool remote_has_credentials(const struct remote *remote);
/* Whether the functions of s3.h apply. */
bool remote_is_bucket(const struct remote *remote);

enum remote_kind {
    REMOTE_FILE,
    REMOTE_TREE, /* A debuginfod server, a static store, or a prefix in a bucket. */
};

/*
 * A URL with no path or a final slash is a tree, and one with an archive's suffix is a file. Any
 * other costs one small request. The entries of DEBUGINFOD_URLS are trees: do not ask.
 */
struct dbgfs_error *remote_classify(struct remote *remote, struct net_watch *watch,
                                    enum remote_kind *kind);

enum {
    REMOTE_VERSION_SIZE = 256
};

/* Where s3_put keeps an object's SHA-256. An ETag is no checksum under every kind of encryption. */
#define REMOTE_CHECKSUM_HEADER "x-amz-meta-dbgfs-sha256"

struct remote_info {
    uint64_t size;                     /* Of the whole file; UINT64_MAX if it is not told. */
    char version[REMOTE_VERSION_SIZE]; /* The ETag, else Last-Modified, else "". */
    char checksum[sizeof(struct dbgfs_id_text)]; /* As s3_checksum gives it, or "". */
};

struct dbgfs_error *remote_stat(struct remote *remote, const char *path, struct net_watch *watch,
                                struct remote_info *info);

/* Replaces the contents of the regular file `fd`; after a failure they are of no use. */
struct dbgfs_error *remote_download(struct remote *remote, const char *path, int fd,
                                    struct net_watch *watch, struct remote_info *info);
