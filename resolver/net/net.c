#include "net/clock.h"
#include "net/settings.h"
#include "net/state.h"

#include <sys/param.h>

enum {
    DEFAULT_TIMEOUT_SECONDS = 90,
    DEFAULT_RETRIES = 2,
    MAX_RETRIES = 100,
    DAY_SECONDS = 24 * 60 * 60,
};

static const long MILLISECOND_NS = 1000000;

/* As in the stock client, a negative number is 0. */
static int64_t number_variable(const char *name, int64_t otherwise, int64_t most)
{
    const char *text = settings_variable(name);
    if (!text)
        return otherwise;
    char *end = NULL;
    const int64_t number = strtoll(text, &end, 10);
    return end == text ? otherwise : MIN(MAX(number, 0), most);
}

struct net *net_create(void)
{
    struct net *net = NEW(struct net);
    const int64_t timeout =
        number_variable("DEBUGINFOD_TIMEOUT", DEFAULT_TIMEOUT_SECONDS, DAY_SECONDS);
    net->timeout = (timeout ? timeout : DAY_SECONDS) * SECOND;
    net->max_time = number_variable("DEBUGINFOD_MAXTIME", 0, DAY_SECONDS) * SECOND;
    net->max_size = (uint64_t)number_variable("DEBUGINFOD_MAXSIZE", 0, INT64_MAX);
    net->retries =
        (uint64_t)number_variable("DEBUGINFOD_RETRY_LIMIT", DEFAULT_RETRIES, MAX_RETRIES);
    net->pump = pump_create();
    net->health = health_create(net->pump, net->timeout);
    net->absences = absences_create();
    return net;
}

void net_destroy(struct net *net)
{
    absences_destroy(net->absences);
    health_destroy(net->health);
    pump_destroy(net->pump);
    free(net);
}

struct dbgfs_error *net_check(const struct net_watch *watch)
{
    return net_cancelled(watch) ? dbgfs_error_new(DBGFS_CANCELLED, "cancelled") : NULL;
}

struct dbgfs_error *net_lock(pthread_mutex_t *mutex, const struct net_watch *watch)
{
    for (;;) {
        /* ThreadSanitizer does not know pthread_mutex_clocklock. */
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += TICK * MILLISECOND_NS;
        until.tv_sec += until.tv_nsec / (SECOND * MILLISECOND_NS);
        until.tv_nsec %= SECOND * MILLISECOND_NS;
        if (pthread_mutex_timedlock(mutex, &until) == 0)
            return NULL;
        TRY(net_check(watch));
    }
}
