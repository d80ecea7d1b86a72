/* Requests to an S3 bucket: addressing, signing, regions, and the meaning of its errors. */
#pragma once

#include "net/http.h"

struct bucket;

/* `location` is what follows "s3://". */
struct dbgfs_error *bucket_open(struct net *net, const char *location, struct bucket **result);
void bucket_close(struct bucket *bucket);

void bucket_hash(const struct bucket *bucket, struct hasher *hasher);
bool bucket_has_keys(struct bucket *bucket);

/* The key of `path`, a path as in remote.h. The caller frees it. */
char *bucket_key(const struct bucket *bucket, const char *path);

/*
 * Sends `request`, with the URL and credentials filled in, and judges the reply. `query` is ""
 * or escaped and sorted, with an = after each name: curl 7.88 signs it as it is.
 */
struct dbgfs_error *bucket_send(struct bucket *bucket, const char *key, const char *query,
                                struct http_request request, struct http_reply *reply);

/* The same for a GET or HEAD of an object, where S3 may deny access to mean that there is none. */
struct dbgfs_error *bucket_read(struct bucket *bucket, const char *key, struct http_request request,
                                struct http_reply *reply);

/* Whether this is S3's refusal of a well-formed request from a known or anonymous caller. */
bool bucket_denied(const struct http_reply *reply);
