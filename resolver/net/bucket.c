#include "net/bucket.h"

#include "net/aws.h"
#include "net/state.h"
#include "net/xml.h"

enum {
    /* Keys are renewed this long before they expire, but no more often than the interval. */
    RENEWAL_MARGIN_SECONDS = 300,
    RENEWAL_INTERVAL_SECONDS = 30,
};

DEFINE_AUTO(struct dbgfs_error, dbgfs_error_free)

enum listing {
    LISTING_UNKNOWN,
    LISTING_ALLOWED,
    LISTING_DENIED
};

struct bucket {
    struct net *net;
    char *name;
    char *prefix;
    char *endpoint; /* NULL for AWS itself. */
    struct digest identity;
    _Atomic enum listing listing;

    pthread_mutex_t lock;
    struct aws_profile profile;
    time_t renewed_at;
};

#define LOWER_CASE_NAME "abcdefghijklmnopqrstuvwxyz0123456789-"
#define ANY_NAME LOWER_CASE_NAME "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static bool consists_of(const char *text, const char *letters)
{
    return *text && text[strspn(text, letters)] == '\0';
}

static struct digest identify(const struct bucket *bucket)
{
    const struct aws_profile *profile = &bucket->profile;
    const char *parts[] = {profile->endpoint, profile->keys.id, profile->keys.secret,
                           profile->keys.token, profile->process};
    struct hasher hasher = hasher_start();
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hasher_add_text(&hasher, parts[i] ?: "");
    return hasher_finish(&hasher);
}

static struct dbgfs_error *configure(struct bucket *bucket)
{
    if (!consists_of(bucket->name, ANY_NAME ".") || bucket->name[0] == '.')
        return dbgfs_error_new(DBGFS_CORRUPT,
                               "not a bucket's name; keys go in the AWS_* variables");
    if (url_has_dots(bucket->prefix))
        return dbgfs_error_new(DBGFS_CORRUPT, "a prefix cannot have \".\" or \"..\" in its path");
    struct aws_profile *profile = &bucket->profile;
    TRY(aws_profile_load(profile));
    if (!profile->region)
        profile->region = text_copy("us-east-1");
    if (!consists_of(profile->region, ANY_NAME))
        return dbgfs_error_new(DBGFS_CORRUPT, "\"%s\" is not a region", profile->region);
    if (profile->endpoint) {
        AUTO_URL struct url url = {0};
        TRY(dbgfs_error_wrap(url_parse(profile->endpoint, &url), "AWS_ENDPOINT_URL"));
        bucket->endpoint = text_format("%s%s", url.origin, url.path);
    }
    bucket->identity = identify(bucket);
    return NULL;
}

struct dbgfs_error *bucket_open(struct net *net, const char *location, struct bucket **result)
{
    struct bucket *bucket = NEW(struct bucket);
    const size_t length = strcspn(location, "/");
    bucket->net = net;
    bucket->name = memory_check(strndup(location, length));
    bucket->prefix = text_copy(location + length + strspn(location + length, "/"));
    pthread_mutex_init(&bucket->lock, NULL);
    struct dbgfs_error *error = configure(bucket);
    if (error)
        bucket_close(bucket);
    else
        *result = bucket;
    return error;
}

void bucket_close(struct bucket *bucket)
{
    aws_profile_clear(&bucket->profile);
    free(bucket->name);
    free(bucket->prefix);
    free(bucket->endpoint);
    free(bucket);
}

void bucket_hash(const struct bucket *bucket, struct hasher *hasher)
{
    hasher_add(hasher, &bucket->identity, sizeof bucket->identity);
}

bool bucket_has_keys(struct bucket *bucket)
{
    LOCK(&bucket->lock);
    return bucket->profile.keys.id || bucket->profile.process;
}

char *bucket_key(const struct bucket *bucket, const char *path)
{
    const bool slash = *path && *bucket->prefix && !text_ends_with(bucket->prefix, "/");
    return text_format("%s%s%s", bucket->prefix, slash ? "/" : "", path);
}

static char *address(const struct bucket *bucket)
{
    if (bucket->endpoint)
        return url_extend(bucket->endpoint, bucket->name);
    const char *region = bucket->profile.region;
    const char *domain = text_after(region, "cn-") ? "amazonaws.com.cn" : "amazonaws.com";
    /* As a host name, one with a dot would not match the certificate. */
    if (consists_of(bucket->name, LOWER_CASE_NAME))
        return text_format("https://%s.s3.%s.%s/", bucket->name, region, domain);
    return text_format("https://s3.%s.%s/%s", region, domain, bucket->name);
}

static struct dbgfs_error *renew_keys(struct bucket *bucket, const struct net_watch *watch)
{
    struct aws_keys *keys = &bucket->profile.keys;
    const time_t now = time(NULL);
    const bool ageing = now >= keys->expiry - RENEWAL_MARGIN_SECONDS &&
                        now >= bucket->renewed_at + RENEWAL_INTERVAL_SECONDS;
    const bool due = !keys->id || (keys->expiry && (now >= keys->expiry || ageing));
    if (!bucket->profile.process || !due)
        return NULL;
    bucket->renewed_at = now;
    return dbgfs_error_wrap(aws_process_run(bucket->profile.process, watch, keys),
                            "credential_process");
}

/* Where to send a request now, and as whom. */
struct route {
    char *address;
    char *region;
    struct credentials credentials;
};

static void route_clear(struct route *route)
{
    free(route->address);
    free(route->region);
    credentials_clear(&route->credentials);
}

static struct dbgfs_error *find_route(struct bucket *bucket, const struct net_watch *watch,
                                      struct route *route)
{
    TRY(net_lock(&bucket->lock, watch));
    AUTO(pthread_mutex_unlock) __attribute__((unused)) pthread_mutex_t *held = &bucket->lock;
    TRY(renew_keys(bucket, watch));
    route->address = address(bucket);
    route->region = text_copy(bucket->profile.region);
    const struct aws_keys *keys = &bucket->profile.keys;
    if (!keys->id)
        return NULL;
    struct credentials *credentials = &route->credentials;
    credentials->user = text_copy(keys->id);
    credentials->password = text_copy(keys->secret);
    credentials->sigv4 = text_format("aws:amz:%s:s3", route->region);
    if (keys->token)
        VECTOR_PUSH(&credentials->headers, text_format("x-amz-security-token: %s", keys->token));
    return NULL;
}

static char *payload_header(const struct buffer *body)
{
    struct hasher hasher = hasher_start();
    if (body && body->count)
        hasher_add(&hasher, body->items, body->count);
    const struct digest digest = hasher_finish(&hasher);
    return text_format("x-amz-content-sha256: %s", digest_format(&digest).hex);
}

static char *error_field(const struct http_reply *reply, const char *path)
{
    return xml_find(reply->explanation, strlen(reply->explanation), path);
}

/* If the reply says that the bucket is in another region, goes there from now on. */
static bool change_region(struct bucket *bucket, const char *tried, const struct http_reply *reply)
{
    if (http_succeeded(reply))
        return false;
    AUTO_FREE char *region =
        reply->region[0] ? text_copy(reply->region) : error_field(reply, "Error/Region");
    if (!region || !consists_of(region, ANY_NAME) || text_equal(region, tried))
        return false;
    LOCK(&bucket->lock);
    free(bucket->profile.region);
    bucket->profile.region = TAKE(region);
    return true;
}

static struct dbgfs_error *judge(const struct http_reply *reply, bool anonymous)
{
    AUTO_FREE char *code = error_field(reply, "Error/Code");
    if (http_succeeded(reply) || !code || text_equal(code, "NoSuchKey"))
        return http_judge(reply);
    /* The code alone: S3's explanations quote keys and tokens. */
    return dbgfs_error_new(DBGFS_SYSTEM, "S3 error %s (HTTP status %ld)%s", code, reply->status,
                           anonymous && reply->status == HTTP_FORBIDDEN
                               ? "; no AWS keys were found, so the request was anonymous"
                               : "");
}

struct dbgfs_error *bucket_send(struct bucket *bucket, const char *key, const char *query,
                                struct http_request request, struct http_reply *reply)
{
    *reply = (struct http_reply){0};
    for (bool first = true;; first = false) {
        CLEANUP(route_clear) struct route route = {0};
        TRY(find_route(bucket, request.watch, &route));
        if (route.credentials.sigv4)
            VECTOR_PUSH(&route.credentials.headers, payload_header(request.body));
        AUTO_FREE char *object = url_extend(route.address, key);
        AUTO_FREE char *url = text_format("%s%s%s", object, *query ? "?" : "", query);
        request.url = url;
        request.credentials = &route.credentials;
        request.stay = true;
        TRY(http_send(bucket->net, &request, reply));
        if (!first || !change_region(bucket, route.region, reply))
            return judge(reply, !route.credentials.sigv4);
    }
}

bool bucket_denied(const struct http_reply *reply)
{
    AUTO_FREE char *code = error_field(reply, "Error/Code");
    return reply->status == HTTP_FORBIDDEN && code && text_equal(code, "AccessDenied");
}

static struct dbgfs_error *learn_listing(struct bucket *bucket, struct net_watch *watch)
{
    if (bucket->listing != LISTING_UNKNOWN)
        return NULL;
    /* With no prefix, since only the right to list the whole bucket makes S3 answer 404. */
    struct http_reply reply;
    struct dbgfs_error *error = bucket_send(bucket, "", "list-type=2&max-keys=1",
                                            (struct http_request){.watch = watch}, &reply);
    if (error && !bucket_denied(&reply)) {
        if (error->code == DBGFS_ABSENT)
            error->code = DBGFS_SYSTEM;
        return error;
    }
    bucket->listing = dbgfs_failed(error) ? LISTING_DENIED : LISTING_ALLOWED;
    return NULL;
}

struct dbgfs_error *bucket_read(struct bucket *bucket, const char *key, struct http_request request,
                                struct http_reply *reply)
{
    AUTO(dbgfs_error_free) struct dbgfs_error *error = bucket_send(bucket, key, "", request, reply);
    /* The reply to a HEAD has no body to say why. */
    if (request.method && reply->status == HTTP_FORBIDDEN) {
        dbgfs_error_free(error);
        const struct http_request get = {.length = 1, .watch = request.watch};
        error = bucket_send(bucket, key, "", get, reply);
    }
    if (bucket_denied(reply)) {
        TRY(learn_listing(bucket, request.watch));
        if (bucket->listing == LISTING_DENIED)
            return dbgfs_error_new(DBGFS_ABSENT, "not found, or access denied: without the right "
                                                 "to list, S3 does not say which");
    }
    return TAKE(error);
}
