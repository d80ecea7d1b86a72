/* An HTTP request, with its redirects, retries and resumptions. */
#pragma once

#include "net/credentials.h"
#include "net/remote.h"

enum {
    HTTP_OK = 200,
    HTTP_PARTIAL = 206,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_BAD_METHOD = 405,
    HTTP_TIMEOUT = 408,
    HTTP_CONFLICT = 409,
    HTTP_GONE = 410,
    HTTP_PRECONDITION_FAILED = 412,
    HTTP_BAD_RANGE = 416,
    HTTP_TOO_MANY = 429,
    HTTP_SERVER_ERROR = 500,
    HTTP_NOT_IMPLEMENTED = 501,
    HTTP_BAD_GATEWAY = 502,
    HTTP_UNAVAILABLE = 503,
    HTTP_GATEWAY_TIMEOUT = 504,
};

struct http_reply {
    long status;
    struct remote_info info;
    bool resumable; /* Whether If-Range takes `info.version`. */
    bool html;
    char region[64];        /* S3's x-amz-bucket-region. */
    char explanation[2048]; /* The start of the body, unless the request succeeded. */
};

struct http_request {
    const char *method; /* NULL for GET. */
    const char *url;
    const struct credentials *credentials; /* They go to the origin of `url` only. */
    bool stay;                             /* Follow no redirect. */
    const struct buffer *body;             /* May be NULL. */
    const char *condition;                 /* A header such as If-Match, or NULL. */
    const char *label;                     /* One more header, or NULL. */
    bool to_store; /* Of debuginfod's protocol: it takes its headers, and a compressed reply. */

    /* A range, if `length` is set. From a server without ranges come the first `length` bytes. */
    uint64_t offset;
    uint64_t length;

    /* The body of a success replaces the contents of one of these, if either is set. */
    const int *fd;
    struct buffer *buffer;
    size_t buffer_limit;
    const char *magic;
    uint32_t *crc; /* If set, gets the CRC-32 of what is written to `fd`. */
    /* If set, may refuse a success before its body is touched. It runs on the pump's thread. */
    struct dbgfs_error *(*accept)(void *context, const struct http_reply *reply);
    void *context;

    struct net_watch *watch;
};

static inline bool http_succeeded(const struct http_reply *reply)
{
    return reply->status == HTTP_OK || reply->status == HTTP_PARTIAL;
}

/* Succeeds if there is a reply, whatever its status. */
struct dbgfs_error *http_send(struct net *net, const struct http_request *request,
                              struct http_reply *reply);

/* What the status means: NULL, DBGFS_ABSENT or DBGFS_SYSTEM. */
struct dbgfs_error *http_judge(const struct http_reply *reply);

/* Fails if the reply is a web page, which is what a proxy sends in place of a file. */
struct dbgfs_error *http_refuse_page(const struct http_reply *reply);
