#include "net/exchange.h"

#include "net/clock.h"
#include "net/intake.h"

#include <inttypes.h>

enum {
    LEAST_PROGRESS = 100 << 10 /* In each period of the timeout, as in the stock client. */
};

struct transfer {
    struct pump_job job;
    struct curl_slist *headers;
    struct intake intake;
    struct dbgfs_error *refusal; /* The intake's. */
    char detail[CURL_ERROR_SIZE];

    /* The pump's thread writes these while the caller's reads them. */
    _Atomic int64_t asked_at; /* When the server last got something to answer. */
    atomic_bool answered;
    _Atomic uint64_t moved;
};

static int on_socket(void *context, curl_socket_t socket, curlsocktype purpose)
{
    (void)socket, (void)purpose;
    ((struct transfer *)context)->asked_at = clock_ms();
    return CURL_SOCKOPT_OK;
}

static int on_connected(void *context, const char *server, const char *local, int server_port,
                        int local_port)
{
    (void)server, (void)local, (void)server_port, (void)local_port;
    ((struct transfer *)context)->asked_at = clock_ms();
    return CURL_PREREQFUNC_OK;
}

static int on_progress(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                       curl_off_t sent)
{
    (void)to_get, (void)to_send;
    struct transfer *transfer = context;
    const uint64_t moved = (uint64_t)(got + sent);
    if (atomic_exchange(&transfer->moved, moved) != moved)
        transfer->asked_at = clock_ms();
    return 0;
}

static size_t on_header(const char *line, size_t size, size_t count, void *context)
{
    (void)line;
    struct transfer *transfer = context;
    transfer->answered = true;
    server_heard(transfer->intake.exchange->server);
    return size * count;
}

static size_t on_body(const char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    server_heard(transfer->intake.exchange->server);
    if (!transfer->refusal && !transfer->intake.satisfied)
        transfer->refusal = intake_take(&transfer->intake, bytes, size * count);
    return transfer->refusal || transfer->intake.satisfied ? CURL_WRITEFUNC_ERROR : size * count;
}

static void add_header(struct transfer *transfer, const char *line)
{
    transfer->headers = memory_check(libcurl->slist_append(transfer->headers, line));
}

static void set_callbacks(struct transfer *transfer)
{
    CURL *easy = transfer->job.easy;
    libcurl->easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->detail);
    libcurl->easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, on_socket);
    libcurl->easy_setopt(easy, CURLOPT_SOCKOPTDATA, transfer);
    libcurl->easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_connected);
    libcurl->easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
    libcurl->easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
    libcurl->easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, on_progress);
    libcurl->easy_setopt(easy, CURLOPT_XFERINFODATA, transfer);
    libcurl->easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    libcurl->easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    libcurl->easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    libcurl->easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
}

static void set_credentials(struct transfer *transfer, const struct credentials *credentials)
{
    libcurl->easy_setopt(transfer->job.easy, CURLOPT_USERNAME, credentials->user);
    libcurl->easy_setopt(transfer->job.easy, CURLOPT_PASSWORD, credentials->password);
    if (credentials->sigv4)
        libcurl->easy_setopt(transfer->job.easy, CURLOPT_AWS_SIGV4, credentials->sigv4);
    VECTOR_EACH(line, &credentials->headers)
        add_header(transfer, *line);
}

static void set_request(struct transfer *transfer, const struct exchange *exchange)
{
    const struct http_request *request = exchange->request;
    CURL *easy = transfer->job.easy;
    if (request->method && text_equal(request->method, "HEAD"))
        libcurl->easy_setopt(easy, CURLOPT_NOBODY, 1L);
    else
        libcurl->easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    if (request->body) {
        libcurl->easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body->count);
        libcurl->easy_setopt(easy, CURLOPT_POSTFIELDS, (const char *)request->body->items ?: "");
        add_header(transfer, "Content-Type: application/octet-stream");
    }
    if (request->condition)
        add_header(transfer, request->condition);
    if (request->label)
        add_header(transfer, request->label);
    AUTO_FREE char *range = NULL;
    if (request->length) {
        range = text_format("%" PRIu64 "-%" PRIu64, request->offset,
                            request->offset + request->length - 1);
    } else if (exchange->received) {
        range = text_format("%" PRIu64 "-", exchange->received);
        AUTO_FREE char *condition = text_format("If-Range: %s", exchange->partial.version);
        add_header(transfer, condition);
    } else if (request->to_store) {
        libcurl->easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
    }
    libcurl->easy_setopt(easy, CURLOPT_RANGE, range);
    if (exchange->credentials)
        set_credentials(transfer, exchange->credentials);
    libcurl->easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
    /* Requests that start together wait for one handshake, in case it agrees on HTTP/2. */
    libcurl->easy_setopt(easy, CURLOPT_PIPEWAIT, text_after(exchange->url, "https:") ? 1L : 0L);
}

static struct dbgfs_error *supervise(const struct net *net, struct transfer *transfer)
{
    const struct exchange *exchange = transfer->intake.exchange;
    int64_t period_start = clock_ms();
    uint64_t moved_before = 0;
    while (!pump_wait(net->pump, &transfer->job)) {
        net_tick(exchange->request->watch);
        TRY(net_check(exchange->request->watch));
        if (!transfer->answered)
            TRY(server_await(exchange->server, transfer->asked_at));
        const int64_t now = clock_ms();
        if (exchange->deadline && now >= exchange->deadline)
            return dbgfs_error_new(DBGFS_SYSTEM,
                                   "not done within DEBUGINFOD_MAXTIME, %" PRId64 " s",
                                   net->max_time / SECOND);
        if (transfer->moved >= moved_before + LEAST_PROGRESS) {
            moved_before = transfer->moved;
            period_start = now;
        } else if (now - period_start >= net->timeout) {
            if (!transfer->answered)
                server_timed_out(exchange->server, net->timeout);
            return dbgfs_error_new(DBGFS_SYSTEM, "%s within DEBUGINFOD_TIMEOUT, %" PRId64 " s",
                                   transfer->answered ? "less than 100 KiB came" : "no answer",
                                   net->timeout / SECOND);
        }
    }
    return NULL;
}

static struct dbgfs_error *conclude(struct transfer *transfer)
{
    struct intake *intake = &transfer->intake;
    const CURLcode result = transfer->job.result;
    if (transfer->refusal || intake->satisfied)
        return TAKE(transfer->refusal);
    if (result == CURLE_OK)
        return intake_finish(intake);
    /* Otherwise curl's details stay out: they may quote a URL, or a proxy's password. */
    if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE)
        return dbgfs_error_new(DBGFS_SYSTEM, "%s; CURL_CA_BUNDLE names the authorities to trust",
                               transfer->detail);
    intake->exchange->broken = true;
    if (result == CURLE_PARTIAL_FILE)
        return dbgfs_error_new(DBGFS_SYSTEM, "cut short at byte %" PRIu64,
                               intake->exchange->received);
    long cause = 0;
    libcurl->easy_getinfo(transfer->job.easy, CURLINFO_OS_ERRNO, &cause);
    return dbgfs_error_new(DBGFS_SYSTEM, "%s%s%s", libcurl->easy_strerror(result),
                           cause ? ": " : "", cause ? strerror((int)cause) : "");
}

static struct dbgfs_error *perform(const struct net *net, struct exchange *exchange)
{
    struct transfer transfer = {0};
    TRY(pump_prepare(net->pump, exchange->url, &transfer.job));
    transfer.intake = (struct intake){.net = net, .exchange = exchange, .easy = transfer.job.easy};
    set_callbacks(&transfer);
    set_request(&transfer, exchange);
    pump_start(net->pump, &transfer.job);
    struct dbgfs_error *error = supervise(net, &transfer);
    pump_stop(net->pump, &transfer.job);
    if (!error)
        error = intake_flush(&transfer.intake);
    if (!error)
        error = conclude(&transfer);
    buffer_clear(&transfer.intake.unwritten);
    dbgfs_error_free(transfer.refusal);
    libcurl->easy_cleanup(transfer.job.easy);
    libcurl->slist_free_all(transfer.headers);
    return error;
}

struct dbgfs_error *exchange_run(struct net *net, struct exchange *exchange)
{
    exchange->reply = (struct http_reply){0};
    exchange->retry_after = 0;
    exchange->broken = false;
    TRY(net_check(exchange->request->watch));
    TRY(server_admit(exchange->server));
    struct dbgfs_error *error = perform(net, exchange);
    server_leave(exchange->server);
    return error;
}
