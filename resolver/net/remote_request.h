/* A remote as the rest of the network layer sees it. */
#pragma once

#include "net/bucket.h"

struct remote {
    struct net *net;
    char *name;
    struct digest identity;

    struct bucket *bucket; /* If this is set, the rest is empty. */
    struct url url;
    struct credentials credentials;
    struct credentials store_credentials; /* The same, with $DEBUGINFOD_HEADERS_FILE. */
};

/* Sends a GET or HEAD for `path`, and judges the reply. Errors name the file. */
struct dbgfs_error *remote_request(struct remote *remote, const char *path,
                                   struct http_request request, struct http_reply *reply);

/* Fails for a path that a server would take to mean another. */
struct dbgfs_error *remote_check_path(const char *path);

/* Puts the file's name before the message. NULL stays NULL. */
struct dbgfs_error *remote_blame(const struct remote *remote, const char *path,
                                 struct dbgfs_error *error);
