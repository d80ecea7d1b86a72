#include "net/http.h"

#include "net/clock.h"
#include "net/exchange.h"

#include <sys/param.h>

enum {
    MAX_REDIRECTS = 10,
    FIRST_BACKOFF = 100,
    LONGEST_BACKOFF = 2 * SECOND,
    LONGEST_RETRY_AFTER = 10 * SECOND,
    /* A resumed download that gains this much has earned its retries anew. */
    WORTHWHILE_GAIN = 1 << 20,
};

static struct dbgfs_error *check_redirect(const struct url *from, const char *target,
                                          struct url *to)
{
    if (dbgfs_failed(url_parse(target, to)))
        return dbgfs_error_new(DBGFS_SYSTEM, "redirected to what is not an http or https URL");
    if (text_after(from->origin, "https:") && !text_after(to->origin, "https:"))
        return dbgfs_error_new(DBGFS_SYSTEM, "redirected from https to %s", to->origin);
    return NULL;
}

/* Redirects are followed here, because curl would take custom headers along to other hosts. */
static struct dbgfs_error *follow(struct net *net, struct exchange *exchange)
{
    const struct http_request *request = exchange->request;
    AUTO_FREE char *target = text_copy(request->url);
    AUTO_URL struct url url = {0};
    TRY(url_parse(target, &url));
    exchange->credentials = request->credentials;
    for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
        exchange->url = target;
        exchange->server = health_server(net->health, url.origin);
        struct dbgfs_error *error = exchange_run(net, exchange);
        AUTO_FREE char *location = TAKE(exchange->location);
        if (error || !location || request->stay)
            return error;
        AUTO_FREE char *base = target;
        AUTO_URL struct url from = TAKE(url);
        target = url_resolve(base, location);
        TRY(check_redirect(&from, target, &url));
        if (!text_equal(from.origin, url.origin))
            exchange->credentials = NULL;
    }
    return dbgfs_error_new(DBGFS_SYSTEM, "more than %d redirects", MAX_REDIRECTS);
}

/* What debuginfod says of a kind of file that it does not know, such as "dwp", or of a path. */
static bool is_unknown_to_debuginfod(const struct http_reply *reply)
{
    return reply->status == HTTP_UNAVAILABLE &&
           (text_after(reply->explanation, "invalid artifacttype") ||
            text_after(reply->explanation, "webapi error, unrecognized"));
}

static bool may_pass(const struct http_reply *reply)
{
    const long status = reply->status;
    if (is_unknown_to_debuginfod(reply))
        return false;
    /* S3's word for a connection that was idle too long. */
    if (status == HTTP_BAD_REQUEST)
        return strstr(reply->explanation, "<Code>RequestTimeout</Code>") != NULL;
    return status == HTTP_TIMEOUT || status == HTTP_CONFLICT || status == HTTP_TOO_MANY ||
           status == HTTP_SERVER_ERROR || status == HTTP_BAD_GATEWAY ||
           status == HTTP_UNAVAILABLE || status == HTTP_GATEWAY_TIMEOUT;
}

/* With some scatter, so that requests that failed together do not return together. */
static int64_t backoff(uint64_t failures)
{
    const int64_t least = MIN((int64_t)FIRST_BACKOFF << MIN(failures, 8), LONGEST_BACKOFF);
    return least + gettid() % (least / 2);
}

static struct dbgfs_error *sleep_until(struct net *net, int64_t end, const struct net_watch *watch)
{
    while (clock_ms() < end && !net_cancelled(watch))
        pump_pause(net->pump);
    return net_check(watch);
}

struct dbgfs_error *http_send(struct net *net, const struct http_request *request,
                              struct http_reply *reply)
{
    uint64_t furthest = 0;
    struct exchange exchange = {
        .request = request,
        .deadline = request->fd && net->max_time ? clock_ms() + net->max_time : 0,
    };
    for (uint64_t failures = 0;; failures++) {
        struct dbgfs_error *error = follow(net, &exchange);
        *reply = exchange.reply;
        if (error ? !exchange.broken : !may_pass(reply)) {
            if (!error)
                server_set_failing(exchange.server, false);
            return error;
        }
        if (!request->fd || (http_succeeded(reply) && !reply->resumable))
            exchange.received = 0;
        else if (http_succeeded(reply))
            exchange.partial = reply->info;
        if (reply->status == HTTP_PARTIAL && exchange.received >= furthest + WORTHWHILE_GAIN)
            failures = 0;
        furthest = MAX(furthest, exchange.received);

        const int64_t resume_at = clock_ms() + MAX(exchange.retry_after, backoff(failures));
        const bool hopeless = server_failing(exchange.server) && !exchange.received;
        if (failures >= net->retries || hopeless || exchange.retry_after > LONGEST_RETRY_AFTER ||
            (exchange.deadline && resume_at >= exchange.deadline)) {
            server_set_failing(exchange.server, true);
            server_rest(exchange.server, exchange.retry_after);
            return error;
        }
        dbgfs_error_free(error);
        TRY(sleep_until(net, resume_at, request->watch));
    }
}

static const char *advice(long status)
{
    switch (status) {
    case HTTP_UNAUTHORIZED:
    case HTTP_FORBIDDEN:
        return ", access denied; check the credentials for this host";
    case HTTP_TOO_MANY:
        return ", too many requests; try again later";
    case HTTP_UNAVAILABLE:
        return ", service unavailable; try again later";
    default:
        return "";
    }
}

struct dbgfs_error *http_judge(const struct http_reply *reply)
{
    if (http_succeeded(reply))
        return NULL;
    if (reply->status == HTTP_NOT_FOUND || reply->status == HTTP_GONE ||
        is_unknown_to_debuginfod(reply))
        return dbgfs_error_new(DBGFS_ABSENT, "not found");
    return dbgfs_error_new(DBGFS_SYSTEM, "HTTP status %ld%s", reply->status, advice(reply->status));
}

struct dbgfs_error *http_refuse_page(const struct http_reply *reply)
{
    if (!reply->html)
        return NULL;
    return dbgfs_error_new(DBGFS_SYSTEM, "the server sent a web page, perhaps a login page");
}
