/* What a request shows to prove who sends it. */
#pragma once

#include "base/digest.h"
#include "base/text.h"
#include "net/url.h"

struct credentials {
    char *user; /* NULL for none. */
    char *password;
    char *sigv4; /* If set, curl signs with the two above, for this "aws:amz:region:service". */
    struct texts headers;
};

/*
 * Adds the URL's own user and password, else its host's in .netrc, and its host's headers in
 * $DBGFS_HEADERS_FILE. That file has "Name: value" lines under headings of the forms [host],
 * [host:port] and [https://host:port].
 */
struct dbgfs_error *credentials_find(const struct url *url, struct credentials *credentials);

/* Adds the headers in $DEBUGINFOD_HEADERS_FILE, but for those that are set already. */
struct dbgfs_error *credentials_add_debuginfod(struct credentials *credentials);

void credentials_hash(const struct credentials *credentials, struct hasher *hasher);
void credentials_clear(struct credentials *credentials);
