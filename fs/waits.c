#include "waits.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/parallel.h"
#include "base/text.h"

#include <errno.h>
#include <signal.h>
#include <utlist.h>

enum {
    TICK_MS = 50,
    DEADLINE_MS = 30 * 60 * 1000,
    UNSEEN_PATIENCE_MS = 20000, /* For a caller whose signals cannot be seen. */
};

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

static uint64_t signals_in(const char *status, const char *field)
{
    const char *line = strstr(status, field);
    return line ? strtoull(line + strlen(field), NULL, 16) : 0;
}

/* Any handled signal interrupts a request, and gdb gets SIGCHLD all the time. */
static bool has_given_up(const struct wait *wait)
{
    AUTO_FREE char *path = text_format("/proc/%d/status", wait->caller);
    AUTO_BUFFER struct buffer text = {0};
    if (dbgfs_failed(file_load(path, &text)))
        return clock_ms() - wait->since > UNSEEN_PATIENCE_MS;
    const char *status = (const char *)text.items;
    const uint64_t pending = signals_in(status, "\nSigPnd:") | signals_in(status, "\nShdPnd:");
    return pending & (SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGTERM) |
                      SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGQUIT));
}

static void *watch(void *context)
{
    struct waits *waits = context;
    for (;; clock_sleep(TICK_MS)) {
        LOCK(&waits->lock);
        while (!(waits->is_watching = waits->all != NULL))
            pthread_cond_wait(&waits->woken, &waits->lock);
        for (struct wait *wait = waits->all; wait; wait = wait->next) {
            if (wait->request && clock_ms() - wait->since > DEADLINE_MS)
                fuse_reply_err(TAKE(wait->request), ETIMEDOUT);
            else if (wait->request && fuse_req_interrupted(wait->request) && has_given_up(wait))
                fuse_reply_err(TAKE(wait->request), EINTR);
        }
    }
    return NULL;
}

struct dbgfs_error *waits_start(struct waits *waits)
{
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
    return true;
}

bool wait_end(struct waits *waits, struct wait *wait)
{
    LOCK(&waits->lock);
    DL_DELETE(waits->all, wait);
    return wait->request != NULL;
}

bool waits_close(struct waits *waits)
{
    LOCK(&waits->lock);
    waits->is_closed = true;
    return !waits->all;
}
