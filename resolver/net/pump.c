#include "net/pump.h"

#include "base/parallel.h"
#include "net/clock.h"
#include "net/settings.h"

enum {
    IDLE_CONNECTIONS = 128,
    RECEIVE_BUFFER = 256 << 10,
};

struct pump {
    char *ca_file; /* These two may be NULL. */
    char *ca_directory;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    CURLM *multi; /* NULL until the first request. */
    pthread_t thread;
    bool closing;
    VECTOR(struct pump_job *) jobs;
};

struct pump *pump_create(void)
{
    struct pump *pump = NEW(struct pump);
    const char *file = settings_variable("CURL_CA_BUNDLE") ?: settings_variable("SSL_CERT_FILE");
    const char *directory = settings_variable("SSL_CERT_DIR");
    pump->ca_file = file ? text_copy(file) : NULL;
    pump->ca_directory = directory ? text_copy(directory) : NULL;
    pthread_mutex_init(&pump->lock, NULL);
    pthread_cond_init(&pump->changed, NULL);
    return pump;
}

/* Starts the queued jobs and lets go of those that have ended. Returns whether to go on. */
static bool tend_jobs(struct pump *pump)
{
    LOCK(&pump->lock);
    int left = 0;
    for (const CURLMsg *message; (message = libcurl->multi_info_read(pump->multi, &left));) {
        char *private = NULL;
        libcurl->easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &private);
        struct pump_job *job = (void *)private;
        job->result = message->data.result;
        job->state = JOB_STOPPING;
    }
    size_t kept = 0;
    VECTOR_EACH(item, &pump->jobs) {
        struct pump_job *job = *item;
        if (job->state == JOB_QUEUED)
            job->state =
                libcurl->multi_add_handle(pump->multi, job->easy) ? JOB_STOPPING : JOB_RUNNING;
        if (job->state == JOB_STOPPING) {
            libcurl->multi_remove_handle(pump->multi, job->easy);
            job->state = JOB_DONE;
            pthread_cond_broadcast(&pump->changed);
        } else {
            pump->jobs.items[kept++] = job;
        }
    }
    pump->jobs.count = kept;
    return !pump->closing;
}

static void *run(void *context)
{
    struct pump *pump = context;
    while (tend_jobs(pump)) {
        int running = 0;
        libcurl->multi_poll(pump->multi, NULL, 0, 60 * SECOND, NULL);
        libcurl->multi_perform(pump->multi, &running);
    }
    return NULL;
}

/* On a thread of its own: OpenSSL leaks the state of one that ends while the process exits. */
static void *initialize(void *code)
{
    *(CURLcode *)code = libcurl->global_init(CURL_GLOBAL_DEFAULT);
    return NULL;
}

static struct dbgfs_error *start_once(struct pump *pump)
{
    LOCK(&pump->lock);
    if (pump->multi)
        return NULL;
    TRY(libcurl_load());
    CURLcode code = CURLE_FAILED_INIT;
    TRY(thread_start(&pump->thread, initialize, &code));
    pthread_join(pump->thread, NULL);
    if (code != CURLE_OK)
        return dbgfs_error_new(DBGFS_SYSTEM, "cannot start curl: %s", libcurl->easy_strerror(code));
    pump->multi = memory_check(libcurl->multi_init());
    libcurl->multi_setopt(pump->multi, CURLMOPT_MAXCONNECTS, (long)IDLE_CONNECTIONS);
    struct dbgfs_error *error = thread_start(&pump->thread, run, pump);
    if (error) {
        libcurl->multi_cleanup(TAKE(pump->multi));
        libcurl->global_cleanup();
    }
    return error;
}

void pump_destroy(struct pump *pump)
{
    if (pump->multi) {
        pthread_mutex_lock(&pump->lock);
        pump->closing = true;
        libcurl->multi_wakeup(pump->multi);
        pthread_mutex_unlock(&pump->lock);
        pthread_join(pump->thread, NULL);
        libcurl->multi_cleanup(pump->multi);
        libcurl->global_cleanup();
    }
    free(pump->jobs.items);
    free(pump->ca_file);
    free(pump->ca_directory);
    free(pump);
}

static void trust_authorities(const struct pump *pump, CURL *easy)
{
    char *default_file = NULL;
    libcurl->easy_getinfo(easy, CURLINFO_CAINFO, &default_file);
    if (pump->ca_file) {
        libcurl->easy_setopt(easy, CURLOPT_CAINFO, pump->ca_file);
        libcurl->easy_setopt(easy, CURLOPT_PROXY_CAINFO, pump->ca_file);
    }
    /* With a directory as well, even its default one, curl parses the file at every connection. */
    if (pump->ca_directory || pump->ca_file || default_file)
        libcurl->easy_setopt(easy, CURLOPT_CAPATH, pump->ca_directory);
}

struct dbgfs_error *pump_prepare(struct pump *pump, const char *url, struct pump_job *job)
{
    TRY(start_once(pump));
    CURL *easy = memory_check(libcurl->easy_init());
    *job = (struct pump_job){.easy = easy, .result = CURLE_ABORTED_BY_CALLBACK};
    libcurl->easy_setopt(easy, CURLOPT_PRIVATE, job);
    libcurl->easy_setopt(easy, CURLOPT_URL, url);
    libcurl->easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    libcurl->easy_setopt(easy, CURLOPT_USERAGENT, "dbgfs");
    libcurl->easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER);
    libcurl->easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    libcurl->easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    /* Else stopping a job waits for its name lookup. */
    libcurl->easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
    trust_authorities(pump, easy);
    return NULL;
}

void pump_start(struct pump *pump, struct pump_job *job)
{
    LOCK(&pump->lock);
    job->state = JOB_QUEUED;
    VECTOR_PUSH(&pump->jobs, job);
    libcurl->multi_wakeup(pump->multi);
}

bool pump_done(struct pump *pump, const struct pump_job *job)
{
    LOCK(&pump->lock);
    return job->state == JOB_DONE;
}

bool pump_wait(struct pump *pump, const struct pump_job *job)
{
    LOCK(&pump->lock);
    if (job->state != JOB_DONE)
        clock_wait(&pump->changed, &pump->lock);
    return job->state == JOB_DONE;
}

void pump_pause(struct pump *pump)
{
    LOCK(&pump->lock);
    clock_wait(&pump->changed, &pump->lock);
}

void pump_stop(struct pump *pump, struct pump_job *job)
{
    LOCK(&pump->lock);
    if (job->state == JOB_DONE)
        return;
    job->state = JOB_STOPPING;
    libcurl->multi_wakeup(pump->multi);
    while (job->state != JOB_DONE)
        pthread_cond_wait(&pump->changed, &pump->lock);
}

void pump_wake(struct pump *pump)
{
    LOCK(&pump->lock);
    pthread_cond_broadcast(&pump->changed);
}
