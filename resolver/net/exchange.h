/* One request to one server and its reply, watched for silence, slowness and excess. */
#pragma once

#include "net/http.h"
#include "net/state.h"

struct exchange {
    const struct http_request *request;
    const char *url;
    struct server *server;
    const struct credentials *credentials; /* May be NULL. */
    int64_t deadline;                      /* 0 for none. */

    /* If not 0 beforehand, the download resumes here unless the file's version differs. */
    uint64_t received;
    struct remote_info partial;

    /* Results. */
    struct http_reply reply;
    char *location; /* Where a redirect leads. The caller frees it. */
    int64_t retry_after;
    bool broken; /* The error is the connection's, so another may do better. */
};

struct dbgfs_error *exchange_run(struct net *net, struct exchange *exchange);
