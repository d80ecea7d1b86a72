#include "waits.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "process.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>
#include <utlist.h>

enum {
    TICK_MS = 20,
    IDLE_MS = 2000,
    FOLLOW_MS = 500,
    MAX_FOLLOW_MS = 20000,
    DEADLINE_MS = 30 * 60 * 1000,
    UNSEEN_PATIENCE_MS = 20000, /* For a caller whose signals cannot be seen. */
};

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))
#define ENDING_SIGNALS                                                                             \
    (SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGTERM) | SIGNAL_BIT(SIGHUP) |         \
     SIGNAL_BIT(SIGQUIT))

/* Any handled signal interrupts a request, and gdb gets SIGCHLD all the time. */
static int reason_to_end(struct waits *waits, const struct wait *wait)
{
    const int64_t now = clock_ms();
    const int64_t waited = now - wait->since;
    const bool is_interrupted = fuse_req_interrupted(wait->request);
    const bool may_follow = now - waits->quitter.refused_at < FOLLOW_MS &&
                            now - waits->quitter.quit_at < MAX_FOLLOW_MS && waited >= TICK_MS;
    struct thread_status status;
    if (waited > DEADLINE_MS)
        return ETIMEDOUT;
    if (!is_interrupted && !may_follow)
        return 0;
    if (!thread_status_read(wait->caller, &status))
        return is_interrupted && waited > UNSEEN_PATIENCE_MS ? EINTR : 0;
    if (is_interrupted && status.pending & ENDING_SIGNALS) {
        waits->quitter = (struct quitter){status.process, now, now};
        return EINTR;
    }
    /* A debugger goes on to its next name, or tries again, before it looks at the signal. */
    if (!may_follow || status.process != waits->quitter.process)
        return 0;
    waits->quitter.refused_at = now;
    return EIO;
}

/* Returns whether the mount has gone idle. */
static bool watch_once(struct waits *waits)
{
    LOCK(&waits->lock);
    while (!waits->all && !waits->is_watching)
        pthread_cond_wait(&waits->woken, &waits->lock);
    for (struct wait *wait = waits->all; wait; wait = wait->next) {
        const int reason = wait->request ? reason_to_end(waits, wait) : 0;
        if (reason)
            fuse_reply_err(TAKE(wait->request), reason);
    }
    waits->is_watching = waits->all || clock_ms() - waits->busy_at < IDLE_MS;
    return !waits->is_watching && !waits->is_closed;
}

static void *watch(void *context)
{
    struct waits *waits = context;
    for (;; clock_sleep(TICK_MS))
        if (watch_once(waits))
            waits->on_idle(waits->context);
    return NULL;
}

struct dbgfs_error *waits_start(struct waits *waits, void (*on_idle)(void *context), void *context)
{
    waits->on_idle = on_idle;
    waits->context = context;
    pthread_t thread;
    TRY(thread_start(&thread, watch, waits));
    pthread_detach(thread);
    return NULL;
}

bool wait_begin(struct waits *waits, struct wait *wait, fuse_req_t request)
{
    *wait = (struct wait){
        .request = request, .caller = fuse_req_ctx(request)->pid, .since = clock_ms()};
    const bool is_own = wait->caller > 0 && tgkill(getpid(), wait->caller, 0) == 0;
    LOCK(&waits->lock);
    if (is_own || waits->is_closed) {
        fuse_reply_err(request, is_own ? EDEADLK : ENOTCONN);
        return false;
    }
    DL_APPEND(waits->all, wait);
    if (!waits->is_watching)
        pthread_cond_signal(&waits->woken);
    waits->is_watching = true;
    return true;
}

bool wait_end(struct waits *waits, struct wait *wait)
{
    LOCK(&waits->lock);
    DL_DELETE(waits->all, wait);
    waits->busy_at = clock_ms();
    return wait->request != NULL;
}

bool waits_close(struct waits *waits)
{
    LOCK(&waits->lock);
    waits->is_closed = true;
    return !waits->all;
}
