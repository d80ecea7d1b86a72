#include "net/url.h"

#include "base/text.h"
#include "net/libcurl.h"

#include <ctype.h>
#include <stdio.h>

static void parsed_destroy(CURLU *parsed)
{
    libcurl->url_cleanup(parsed);
}
DEFINE_AUTO(CURLU, parsed_destroy)

static char *part(CURLU *parsed, CURLUPart which, unsigned flags)
{
    char *value = NULL;
    if (libcurl->url_get(parsed, which, &value, flags) != CURLUE_OK)
        return NULL;
    char *copy = text_copy(value);
    libcurl->free(value);
    return copy;
}

struct dbgfs_error *url_parse(const char *text, struct url *url)
{
    TRY(libcurl_load());
    AUTO(parsed_destroy) CURLU *parsed = memory_check(libcurl->url());
    const CURLUcode code = libcurl->url_set(parsed, CURLUPART_URL, text, 0);
    if (code != CURLUE_OK)
        return dbgfs_error_new(DBGFS_CORRUPT, "not a valid URL: %s", libcurl->url_strerror(code));
    AUTO_FREE char *scheme = part(parsed, CURLUPART_SCHEME, 0);
    if (!scheme || (!text_equal(scheme, "http") && !text_equal(scheme, "https")))
        return dbgfs_error_new(DBGFS_CORRUPT, "not an http or https URL");
    *url = (struct url){
        .host = memory_check(part(parsed, CURLUPART_HOST, 0)),
        .port = memory_check(part(parsed, CURLUPART_PORT, CURLU_DEFAULT_PORT)),
        .path = memory_check(part(parsed, CURLUPART_PATH, 0)),
        .query = part(parsed, CURLUPART_QUERY, 0),
        .user = part(parsed, CURLUPART_USER, CURLU_URLDECODE),
        .password = part(parsed, CURLUPART_PASSWORD, CURLU_URLDECODE),
    };
    for (char *letter = url->host; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    AUTO_FREE char *port = part(parsed, CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
    url->origin = text_format("%s://%s%s%s", scheme, url->host, port ? ":" : "", port ?: "");
    return NULL;
}

char *url_resolve(const char *base, const char *reference)
{
    AUTO(parsed_destroy) CURLU *parsed = memory_check(libcurl->url());
    if (libcurl->url_set(parsed, CURLUPART_URL, base, 0) ||
        libcurl->url_set(parsed, CURLUPART_URL, reference, CURLU_ALLOW_SPACE | CURLU_URLENCODE))
        return text_copy("");
    return memory_check(part(parsed, CURLUPART_URL, 0));
}

void url_clear(struct url *url)
{
    char *parts[] = {url->origin, url->host, url->port,    url->path,
                     url->query,  url->user, url->password};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        free(parts[i]);
    *url = (struct url){0};
}

char *url_redact(const char *text)
{
    const size_t scheme = strspn(text, "htpsHTPS3");
    const char *rest = text_after(text + scheme, "://") ?: text;
    const char *end = rest + strcspn(rest, "?#");
    const char *at = strrchr(rest, '@');
    const char *start = at ? at + 1 : rest;
    /* An @ after the ? leaves no telling where a password ends and a query starts. */
    return text_format("%.*s%.*s", (int)(rest - text), text, start < end ? (int)(end - start) : 0,
                       start);
}

char *url_escape(const char *text, const char *keep)
{
    char *escaped = memory_allocate(3 * strlen(text) + 1);
    char *next = escaped;
    for (; *text; text++) {
        const unsigned char byte = (unsigned char)*text;
        if ((isascii(byte) && isalnum(byte)) || strchr("-._~", byte) || strchr(keep, byte))
            *next++ = *text;
        else
            next += sprintf(next, "%%%02X", byte);
    }
    *next = '\0';
    return escaped;
}

char *url_extend(const char *base, const char *path)
{
    if (!*path)
        return text_copy(base);
    size_t length = strlen(base);
    while (length > 0 && base[length - 1] == '/')
        length--;
    AUTO_FREE char *escaped = url_escape(path, "/");
    return text_format("%.*s/%s", (int)length, base, escaped);
}

bool url_has_dots(const char *path)
{
    AUTO_FREE char *framed = text_format("/%s/", path);
    return strstr(framed, "/../") || strstr(framed, "/./");
}
