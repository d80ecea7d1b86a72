#include "net/remote_request.h"

#include "base/path.h"

#include <strings.h>

enum {
    SAMPLE_SIZE = 512
};

static const char *const FILE_SUFFIXES[] = {
    ".apk", ".bz2", ".core", ".ddeb", ".deb", ".debug", ".dwp", ".gz",
    ".lz4", ".rpm", ".tar",  ".tgz",  ".whl", ".xz",    ".zip", ".zst",
};

static const char *after_scheme(const char *text, const char *scheme)
{
    return strncasecmp(text, scheme, strlen(scheme)) == 0 ? text + strlen(scheme) : NULL;
}

bool remote_is_url(const char *text)
{
    return after_scheme(text, "http://") || after_scheme(text, "https://") ||
           after_scheme(text, "s3://");
}

static struct dbgfs_error *open_bucket(struct remote *remote, const char *location,
                                       struct hasher *identity)
{
    TRY(bucket_open(remote->net, location, &remote->bucket));
    remote->name = text_format("s3://%s", location);
    bucket_hash(remote->bucket, identity);
    return NULL;
}

static struct dbgfs_error *open_http(struct remote *remote, const char *text,
                                     struct hasher *identity)
{
    const struct url *url = &remote->url;
    TRY(url_parse(text, &remote->url));
    /* Else the start of the password would be taken for a port, and the rest shown as a path. */
    const char *authority = strstr(text, "//") + 2;
    if (!url->user && memchr(authority, ':', strcspn(authority, "/")) && strchr(url->path, '@'))
        return dbgfs_error_new(DBGFS_CORRUPT, "write / in a password as %%2F, @ in a path as %%40");
    remote->name = text_format("%s%s", url->origin, text_equal(url->path, "/") ? "" : url->path);
    TRY(credentials_find(url, &remote->credentials));
    TRY(credentials_find(url, &remote->store_credentials));
    TRY(credentials_add_debuginfod(&remote->store_credentials));
    hasher_add_text(identity, url->query ?: "");
    credentials_hash(&remote->store_credentials, identity);
    return NULL;
}

struct dbgfs_error *remote_open(struct net *net, const char *url, struct remote **result)
{
    AUTO(remote_close) struct remote *remote = NEW(struct remote);
    remote->net = net;
    struct hasher identity = hasher_start();
    const char *location = after_scheme(url, "s3://");
    struct dbgfs_error *error = !remote_is_url(url)
                                    ? dbgfs_error_new(DBGFS_CORRUPT, "not an http, https or s3 URL")
                                : location ? open_bucket(remote, location, &identity)
                                           : open_http(remote, url, &identity);
    if (error) {
        AUTO_FREE char *shown = url_redact(url);
        return dbgfs_error_wrap(error, "%s", shown);
    }
    /* With or without its final slash, a tree is the same. */
    hasher_add(&identity, remote->name, strlen(remote->name) - text_ends_with(remote->name, "/"));
    remote->identity = hasher_finish(&identity);
    *result = TAKE(remote);
    return NULL;
}

void remote_close(struct remote *remote)
{
    if (remote->bucket)
        bucket_close(remote->bucket);
    url_clear(&remote->url);
    credentials_clear(&remote->credentials);
    credentials_clear(&remote->store_credentials);
    free(remote->name);
    free(remote);
}

const char *remote_name(const struct remote *remote)
{
    return remote->name;
}

struct digest remote_identity(const struct remote *remote)
{
    return remote->identity;
}

bool remote_has_credentials(const struct remote *remote)
{
    if (remote->bucket)
        return bucket_has_keys(remote->bucket);
    const struct credentials *credentials = &remote->store_credentials;
    return remote->url.query || credentials->user || credentials->headers.count > 0;
}

bool remote_is_bucket(const struct remote *remote)
{
    return remote->bucket != NULL;
}

struct dbgfs_error *remote_check_path(const char *path)
{
    return url_has_dots(path) ? dbgfs_error_new(DBGFS_ABSENT, "a URL cannot hold this name") : NULL;
}

struct dbgfs_error *remote_blame(const struct remote *remote, const char *path,
                                 struct dbgfs_error *error)
{
    const bool slash = *path && !text_ends_with(remote->name, "/");
    return dbgfs_error_wrap(error, "%s%s%s", remote->name, slash ? "/" : "", path);
}

static struct dbgfs_error *request_http(struct remote *remote, const char *path,
                                        struct http_request request, struct http_reply *reply)
{
    const char *query = remote->url.query;
    AUTO_FREE char *file = url_extend(remote->name, path);
    AUTO_FREE char *url = text_format("%s%s%s", file, query ? "?" : "", query ?: "");
    request.url = url;
    request.credentials = request.to_store ? &remote->store_credentials : &remote->credentials;
    TRY(http_send(remote->net, &request, reply));
    /* A public bucket that hides its listing. With a query, it may be a signature that expired. */
    if (request.to_store && !query && bucket_denied(reply))
        return dbgfs_error_new(DBGFS_ABSENT, "not found, or not public");
    /* A store may hold a page as a source file, so its requests judge for themselves. */
    return http_judge(reply) ?: request.to_store ? NULL : http_refuse_page(reply);
}

static struct dbgfs_error *request_any(struct remote *remote, const char *path,
                                       struct http_request request, struct http_reply *reply)
{
    TRY(remote_check_path(path));
    if (!remote->bucket)
        return request_http(remote, path, request, reply);
    AUTO_FREE char *key = bucket_key(remote->bucket, path);
    return bucket_read(remote->bucket, key, request, reply);
}

struct dbgfs_error *remote_request(struct remote *remote, const char *path,
                                   struct http_request request, struct http_reply *reply)
{
    *reply = (struct http_reply){0};
    return remote_blame(remote, path, request_any(remote, path, request, reply));
}

static bool has_file_suffix(const char *name)
{
    const char *suffix = strrchr(path_base(name), '.');
    for (size_t i = 0; suffix && i < COUNT_OF(FILE_SUFFIXES); i++)
        if (strcasecmp(suffix, FILE_SUFFIXES[i]) == 0)
            return true;
    return false;
}

/* At its root a store has an error, an index or a greeting; dbgfs reads only binary files. */
static bool is_binary(const struct buffer *sample)
{
    VECTOR_EACH(byte, sample)
        if (*byte < '\t')
            return true;
    return false;
}

struct dbgfs_error *remote_classify(struct remote *remote, struct net_watch *watch,
                                    enum remote_kind *kind)
{
    const char *path = strchr(strstr(remote->name, "//") + 2, '/');
    *kind = REMOTE_TREE;
    if (!path || text_ends_with(path, "/"))
        return NULL;
    if (has_file_suffix(path)) {
        *kind = REMOTE_FILE;
        return NULL;
    }
    AUTO_BUFFER struct buffer sample = {0};
    const struct http_request request = {.length = SAMPLE_SIZE, .buffer = &sample, .watch = watch};
    struct http_reply reply;
    struct dbgfs_error *error = remote_request(remote, "", request, &reply);
    /* Servers refuse a request for a directory in many ways, but a passing fault tells nothing. */
    const bool is_page = http_succeeded(&reply) && reply.html;
    if (error && error->code != DBGFS_ABSENT && !is_page &&
        (reply.status / 100 != 4 || reply.status == HTTP_TOO_MANY || error->code != DBGFS_SYSTEM))
        return error;
    if (!dbgfs_failed(error) && is_binary(&sample))
        *kind = REMOTE_FILE;
    return NULL;
}

static struct dbgfs_error *request_info(struct remote *remote, const char *path,
                                        struct http_request request, struct remote_info *info)
{
    struct http_reply reply;
    TRY(remote_request(remote, path, request, &reply));
    *info = reply.info;
    return NULL;
}

/* As the stock debuginfod does, and a presigned URL behind a redirect. */
static bool refuses_head(long status)
{
    return status == HTTP_BAD_REQUEST || status == HTTP_FORBIDDEN || status == HTTP_BAD_METHOD ||
           status == HTTP_NOT_IMPLEMENTED;
}

struct dbgfs_error *remote_stat(struct remote *remote, const char *path, struct net_watch *watch,
                                struct remote_info *info)
{
    /* A presigned URL is signed for GET alone. */
    const struct http_request get = {.length = 1, .watch = watch};
    const struct http_request head = {.method = "HEAD", .watch = watch};
    if (remote->url.query)
        return request_info(remote, path, get, info);
    struct http_reply reply;
    struct dbgfs_error *error = remote_request(remote, path, head, &reply);
    *info = reply.info;
    if (!error || remote->bucket || !refuses_head(reply.status))
        return error;
    dbgfs_error_free(error);
    return request_info(remote, path, get, info);
}

struct dbgfs_error *remote_download(struct remote *remote, const char *path, int fd,
                                    struct net_watch *watch, struct remote_info *info)
{
    return request_info(remote, path, (struct http_request){.fd = &fd, .watch = watch}, info);
}
