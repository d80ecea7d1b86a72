/* The latest requests that were refused, and why. */
#pragma once

#include <jansson.h>
#include <pthread.h>

enum {
    MISS_COUNT = 200
};

struct miss {
    char *path;
    char *reason;
};

/* Starts zeroed. */
struct misses {
    pthread_mutex_t lock;
    struct miss latest[MISS_COUNT];
    size_t next;
};

void misses_add(struct misses *misses, const char *path, const char *reason);
/* Oldest first. */
json_t *misses_json(struct misses *misses);
void misses_clear(struct misses *misses);
