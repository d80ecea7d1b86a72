/*
 * Asking many servers for one file. Each has a thread. The first to answer that it has the file
 * gets the turn to download it. The others that have it hang up, and ask again if that one fails.
 */
#include "net/debuginfod.h"

#include "base/parallel.h"
#include "net/clock.h"
#include "net/remote_request.h"
#include "net/state.h"

enum {
    /* A download that gains less in one period yields, once, to a server that stands by. */
    STALL_PERIOD = 2 * SECOND,
    STALL_BYTES = 32 << 10,
};

struct runner {
    struct race *race;
    struct remote *server;
    pthread_t thread;
    bool started;
    atomic_bool stop;
    struct net_watch watch;
    struct dbgfs_error *error;
    bool has_yielded;
};

struct race {
    const struct debuginfod_query *query;
    struct runner *runners;
    size_t count;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t running;
    size_t standing_by; /* Not counting those that have yielded. */
    struct runner *turn;
    int64_t period_start;
    uint64_t period_bytes;
    struct runner *winner;
    bool over;
};

static void give_turn(struct race *race, struct runner *runner)
{
    race->turn = runner;
    race->period_start = clock_ms();
    race->period_bytes = 0;
    pthread_cond_broadcast(&race->changed);
}

static struct dbgfs_error *claim_turn(void *context, const struct http_reply *reply)
{
    struct runner *runner = context;
    struct race *race = runner->race;
    /* Sources and sections have no ID to check, so this alone keeps a proxy's page out. */
    if (!strcasestr(race->query->path, ".htm"))
        TRY(http_refuse_page(reply));
    LOCK(&race->lock);
    if (!race->turn)
        give_turn(race, runner);
    return race->turn == runner ? NULL : dbgfs_error_new(DBGFS_CANCELLED, "not its turn");
}

static struct dbgfs_error *verify(const struct runner *runner)
{
    const struct debuginfod_query *query = runner->race->query;
    struct extent download;
    TRY(extent_of_file(query->fd, &download));
    struct dbgfs_error *error = query->verify ? query->verify(query->context, download) : NULL;
    if (error && error->code != DBGFS_ABSENT)
        error->code = DBGFS_SYSTEM;
    return remote_blame(runner->server, query->path, error);
}

static struct dbgfs_error *try_server(struct runner *runner)
{
    const struct debuginfod_query *query = runner->race->query;
    const struct http_request request = {.to_store = true,
                                         .fd = &query->fd,
                                         .magic = query->magic,
                                         .crc = query->crc,
                                         .accept = claim_turn,
                                         .context = runner,
                                         .watch = &runner->watch};
    struct http_reply reply;
    TRY(remote_request(runner->server, query->path, request, &reply));
    return verify(runner);
}

/* Waits for the turn. Returns false if the race ends first. */
static bool stand_by(struct runner *runner)
{
    struct race *race = runner->race;
    LOCK(&race->lock);
    if (race->turn == runner)
        give_turn(race, NULL);
    const bool late = runner->has_yielded;
    race->standing_by += !late;
    while (!race->over && (race->turn || (late && race->standing_by > 0)))
        pthread_cond_wait(&race->changed, &race->lock);
    race->standing_by -= !late;
    if (race->over)
        return false;
    runner->stop = false;
    give_turn(race, runner);
    return true;
}

static void *run(void *context)
{
    struct runner *runner = context;
    struct race *race = runner->race;
    do {
        dbgfs_error_free(runner->error);
        runner->error = try_server(runner);
    } while (runner->error && runner->error->code == DBGFS_CANCELLED && stand_by(runner));
    if (runner->error && runner->error->code == DBGFS_ABSENT)
        absences_add(runner->server->net->absences, runner->server->identity, race->query->path,
                     clock_ms());

    LOCK(&race->lock);
    if (!runner->error)
        race->winner = runner;
    else if (race->turn == runner)
        give_turn(race, NULL);
    race->running--;
    pthread_cond_broadcast(&race->changed);
    return NULL;
}

static void start_runner(struct race *race, struct runner *runner, struct remote *server)
{
    runner->race = race;
    runner->server = server;
    runner->watch.cancel = &runner->stop;
    const char *path = race->query->path;
    if (absences_contain(server->net->absences, server->identity, path, clock_ms())) {
        runner->error =
            remote_blame(server, path, dbgfs_error_new(DBGFS_ABSENT, "not found a moment ago"));
        return;
    }
    struct dbgfs_error *error = thread_start(&runner->thread, run, runner);
    if (error)
        runner->error = error;
    runner->started = !error;
    race->running += !error;
}

static void watch_turn(struct race *race)
{
    struct runner *runner = race->turn;
    if (!runner)
        return;
    const uint64_t done = runner->watch.done;
    if (race->query->watch) {
        race->query->watch->total = runner->watch.total;
        race->query->watch->done = done;
        net_tick(race->query->watch);
    }
    if (done >= race->period_bytes + STALL_BYTES) {
        race->period_bytes = done;
        race->period_start = clock_ms();
    } else if (race->standing_by > 0 && !runner->has_yielded &&
               clock_ms() - race->period_start >= STALL_PERIOD) {
        runner->has_yielded = true;
        runner->stop = true;
    }
}

static void hold_race(struct race *race, struct remote *const *servers)
{
    LOCK(&race->lock);
    for (size_t i = 0; i < race->count; i++)
        start_runner(race, &race->runners[i], servers[i]);
    while (race->running > 0 && !race->winner && !net_cancelled(race->query->watch)) {
        clock_wait(&race->changed, &race->lock);
        watch_turn(race);
    }
    race->over = true;
    for (size_t i = 0; i < race->count; i++)
        race->runners[i].stop = true;
    pthread_cond_broadcast(&race->changed);
}

/* One error with every server's answer. A failure outweighs a limit, and either a miss. */
static struct dbgfs_error *sum_up(const struct race *race)
{
    TRY(net_check(race->query->watch));
    if (race->count == 0)
        return dbgfs_error_new(DBGFS_ABSENT, "there is no server to ask");
    enum dbgfs_error_code code = DBGFS_ABSENT;
    AUTO_FREE char *message = NULL;
    for (size_t i = 0; i < race->count; i++) {
        const struct dbgfs_error *error = race->runners[i].error;
        if (error->code != DBGFS_ABSENT && code != DBGFS_SYSTEM)
            code = error->code == DBGFS_LIMIT ? DBGFS_LIMIT : DBGFS_SYSTEM;
        AUTO_FREE char *before = message;
        message = text_format("%s%s%s", before ?: "", before ? "; " : "", error->message);
    }
    return dbgfs_error_new(code, "%s", message);
}

struct dbgfs_error *debuginfod_fetch(struct remote *const *servers, size_t count,
                                     const struct debuginfod_query *query, size_t *winner)
{
    AUTO_FREE struct runner *runners = memory_zeroed(count, sizeof *runners);
    struct race race = {.query = query,
                        .runners = runners,
                        .count = count,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .changed = PTHREAD_COND_INITIALIZER};
    hold_race(&race, servers);
    for (size_t i = 0; i < count; i++) {
        if (!runners[i].started)
            continue;
        pump_wake(servers[i]->net->pump);
        pthread_join(runners[i].thread, NULL);
    }
    struct dbgfs_error *error = race.winner ? NULL : sum_up(&race);
    if (race.winner)
        *winner = (size_t)(race.winner - runners);
    for (size_t i = 0; i < count; i++) {
        if (query->answered && runners[i].started)
            query->answered(query->context, i, runners[i].error);
        dbgfs_error_free(runners[i].error);
    }
    return error;
}
