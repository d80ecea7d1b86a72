/* The one thread that runs curl's transfers, and so shares their connections. */
#pragma once

#include "net/libcurl.h"

struct pump;

/* One transfer. Its callbacks run on the pump's thread. */
struct pump_job {
    CURL *easy;
    CURLcode result; /* Once it is done. */
    enum {
        JOB_DONE,
        JOB_QUEUED,
        JOB_RUNNING,
        JOB_STOPPING
    } state; /* Guarded by the pump. */
};

struct pump *pump_create(void);
/* No job may be running. */
void pump_destroy(struct pump *pump);

/* Gives `job` a handle with the options that all transfers have. The caller cleans it up. */
struct dbgfs_error *pump_prepare(struct pump *pump, const char *url, struct pump_job *job);

void pump_start(struct pump *pump, struct pump_job *job);
bool pump_done(struct pump *pump, const struct pump_job *job);
/* Waits for one tick at most, and returns whether the job is done. */
bool pump_wait(struct pump *pump, const struct pump_job *job);
/* Waits for one tick, or until any job is done. */
void pump_pause(struct pump *pump);
/* Once this returns, the job is done. */
void pump_stop(struct pump *pump, struct pump_job *job);
/* Ends every wait and pause early, so that a cancel flag is seen at once. */
void pump_wake(struct pump *pump);
