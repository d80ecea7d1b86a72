/* http and https URLs, taken apart so that their secrets stay out of messages. */
#pragma once

#include "dbgfs/error.h"

struct url {
    char *origin; /* "scheme://host:port" in lower case, less a default port. */
    char *host;
    char *port;
    char *path;  /* Escaped; starts with a slash. */
    char *query; /* This and the rest may be NULL. */
    char *user;
    char *password;
};

/* Errors do not repeat `text`. Clear `url` after one too. */
struct dbgfs_error *url_parse(const char *text, struct url *url);
void url_clear(struct url *url);
#define AUTO_URL __attribute__((cleanup(url_clear)))

/* Where `reference` leads from `base`; "" if it is malformed. */
char *url_resolve(const char *base, const char *reference);

/* As much of a URL, which may be malformed, as cannot be a secret. */
char *url_redact(const char *text);

/* Percent-encodes all but RFC 3986's unreserved characters and those in `keep`. */
char *url_escape(const char *text, const char *keep);

/* `base` and the escaped `path` with one slash between them, or just `base` for "". */
char *url_extend(const char *base, const char *path);

/* Whether a component is "." or "..", which curl or a server would resolve. */
bool url_has_dots(const char *path);
