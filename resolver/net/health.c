#include "net/health.h"

#include "base/text.h"
#include "net/clock.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <sys/param.h>

enum {
    PROBE_AFTER = SECOND,
    LEAST_PATIENCE = 3 * SECOND,
    PATIENCE_PER_TIMEOUT = 30,
    EARNED_PATIENCE = 4, /* In multiples; each open request adds one. */
    MOST_PATIENCE = 20,
    PROBE_HEAD_START = 50,
    PROBE_INTERVAL = 2 * SECOND,
    REVIVAL_WAIT = 250,
    LONGEST_REST = 300 * SECOND,
};

struct server {
    struct health *health;
    char *origin;
    _Atomic int64_t heard_at;
    _Atomic int64_t dead_at; /* It is set aside while this is the later of the two. */
    _Atomic int64_t rest_until;
    atomic_bool failing;
    _Atomic int64_t first_asked_at;
    atomic_int open_requests;

    pthread_mutex_t lock;
    struct pump_job probe;
    _Atomic int64_t probed_at;
};

struct health {
    struct pump *pump;
    int64_t patience;

    pthread_mutex_t lock;
    VECTOR(struct server *) servers;
};

struct health *health_create(struct pump *pump, int64_t timeout)
{
    struct health *health = NEW(struct health);
    health->pump = pump;
    health->patience = MAX(timeout / PATIENCE_PER_TIMEOUT, LEAST_PATIENCE);
    pthread_mutex_init(&health->lock, NULL);
    return health;
}

void health_destroy(struct health *health)
{
    VECTOR_EACH(item, &health->servers) {
        pump_stop(health->pump, &(*item)->probe);
        libcurl->easy_cleanup((*item)->probe.easy);
        free((*item)->origin);
        free(*item);
    }
    free(health->servers.items);
    free(health);
}

struct server *health_server(struct health *health, const char *origin)
{
    LOCK(&health->lock);
    VECTOR_EACH(item, &health->servers)
        if (text_equal((*item)->origin, origin))
            return *item;
    struct server *server = NEW(struct server);
    server->health = health;
    server->origin = text_copy(origin);
    pthread_mutex_init(&server->lock, NULL);
    VECTOR_PUSH(&health->servers, server);
    return server;
}

void server_heard(struct server *server)
{
    server->heard_at = clock_ms();
}

static size_t on_probe_header(const char *line, size_t size, size_t count, void *server)
{
    (void)line;
    server_heard(server);
    return size * count;
}

/* Returns whether it sent one: it does not while the last is recent or still waiting. */
static bool send_probe(struct server *server)
{
    const struct health *health = server->health;
    struct pump_job *probe = &server->probe;
    LOCK(&server->lock);
    if (clock_ms() - server->probed_at < PROBE_INTERVAL || !pump_done(health->pump, probe))
        return false;
    libcurl->easy_cleanup(TAKE(probe->easy));
    if (dbgfs_failed(pump_prepare(health->pump, server->origin, probe)))
        return false;
    libcurl->easy_setopt(probe->easy, CURLOPT_NOBODY, 1L);
    libcurl->easy_setopt(probe->easy, CURLOPT_FRESH_CONNECT, 1L);
    libcurl->easy_setopt(probe->easy, CURLOPT_TIMEOUT_MS, (long)(2 * health->patience));
    libcurl->easy_setopt(probe->easy, CURLOPT_HEADERFUNCTION, on_probe_header);
    libcurl->easy_setopt(probe->easy, CURLOPT_HEADERDATA, server);
    server->probed_at = clock_ms();
    pump_start(health->pump, probe);
    return true;
}

static struct dbgfs_error *check_alive(const struct server *server)
{
    if (server->dead_at <= server->heard_at)
        return NULL;
    return dbgfs_error_new(DBGFS_SYSTEM, "%s does not answer, and is set aside until it does",
                           server->origin);
}

static void await_first_answer(const struct server *server, int64_t until)
{
    while (!server->heard_at && clock_ms() < until)
        pump_pause(server->health->pump);
}

/* The first request goes at once. The next ones wait a moment for a sign of life. */
static void greet(struct server *server, int64_t now)
{
    int64_t first = 0;
    if (atomic_compare_exchange_strong(&server->first_asked_at, &first, now))
        return;
    /* Any sooner, and the thread that accepts the first connection may take the probe's too. */
    await_first_answer(server, first + TICK);
    if (!server->heard_at && !server->probed_at)
        send_probe(server);
    await_first_answer(server, server->probed_at + PROBE_HEAD_START);
}

struct dbgfs_error *server_admit(struct server *server)
{
    const int64_t now = clock_ms();
    greet(server, now);
    const int64_t rest = server->rest_until - now;
    if (rest > 0)
        return dbgfs_error_new(DBGFS_SYSTEM, "%s is overloaded, and is set aside for %" PRId64 " s",
                               server->origin, howmany(rest, SECOND));
    if (server->dead_at > server->heard_at && send_probe(server))
        while (!pump_wait(server->health->pump, &server->probe) && clock_ms() < now + REVIVAL_WAIT)
            continue;
    TRY(check_alive(server));
    server->open_requests++;
    return NULL;
}

void server_leave(struct server *server)
{
    server->open_requests--;
}

struct dbgfs_error *server_await(struct server *server, int64_t since)
{
    const int64_t now = clock_ms();
    const int64_t heard_at = server->heard_at;
    if (since && heard_at <= since && now - since >= PROBE_AFTER) {
        send_probe(server);
        const int earned = EARNED_PATIENCE + server->open_requests;
        const int multiple = heard_at ? MIN(earned, MOST_PATIENCE) : 1;
        if (now - since >= server->health->patience * multiple)
            server->dead_at = now;
    }
    return check_alive(server);
}

void server_rest(struct server *server, int64_t duration)
{
    server->rest_until = clock_ms() + MIN(duration, LONGEST_REST);
}

void server_timed_out(struct server *server, int64_t duration)
{
    if (atomic_exchange(&server->failing, true))
        server_rest(server, duration);
}

bool server_failing(const struct server *server)
{
    return server->failing;
}

void server_set_failing(struct server *server, bool failing)
{
    server->failing = failing;
}
