#include "base/parallel.h"

#include "base/memory.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/param.h>

enum {
    MAX_WIDTH = 16,
    MAX_THREADS = 64,
};

struct batch {
    parallel_job *job;
    void *context;
    size_t count;
    atomic_size_t next;

    pthread_mutex_t lock;
    struct dbgfs_error *error;
    size_t error_index;
};

size_t parallel_width(void)
{
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        return MAX_WIDTH; /* More processors than the set holds. */
    return MIN((size_t)CPU_COUNT(&cpus), (size_t)MAX_WIDTH);
}

static void *work(void *context)
{
    struct batch *batch = context;
    for (size_t index; (index = batch->next++) < batch->count;) {
        struct dbgfs_error *error = batch->job(batch->context, index);
        if (!error)
            continue;
        batch->next = batch->count;
        LOCK(&batch->lock);
        if (batch->error && batch->error_index < index) {
            dbgfs_error_free(error);
        } else {
            dbgfs_error_free(batch->error);
            batch->error = error;
            batch->error_index = index;
        }
    }
    return NULL;
}

struct dbgfs_error *parallel_for(size_t count, parallel_job *job, void *context)
{
    return parallel_for_wide(count, count > 1 ? parallel_width() : 1, job, context);
}

struct dbgfs_error *parallel_for_wide(size_t count, size_t width, parallel_job *job, void *context)
{
    struct batch batch = {
        .job = job, .context = context, .count = count, .lock = PTHREAD_MUTEX_INITIALIZER};
    width = MIN(MIN(count, width), MAX_THREADS);
    pthread_t threads[MAX_THREADS];
    size_t started = 0;
    while (started + 1 < width && !dbgfs_failed(thread_start(&threads[started], work, &batch)))
        started++;
    work(&batch);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    return batch.error;
}

struct dbgfs_error *thread_start(pthread_t *thread, void *(*run)(void *), void *context)
{
    sigset_t all;
    sigset_t saved;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &saved);
    const int failure = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    errno = failure;
    return failure ? dbgfs_error_errno("cannot start a thread") : NULL;
}
