/* The sysroots that have been worked out, kept for the next lookup. */
#pragma once

#include "base/vector.h"

struct sysroot;

/* Starts zeroed. */
struct sysroots {
    pthread_mutex_t lock;
    VECTOR(struct sysroot *) kept;
};

void sysroots_clear(struct sysroots *sysroots);
