/* What a long job has done, and what it could not do. Any thread may add to it. */
#pragma once

#include "base/text.h"

#include <stdatomic.h>
#include <stdint.h>

/* Starts zeroed. */
struct tally {
    atomic_size_t files;
    _Atomic uint64_t bytes;
    atomic_size_t kept; /* Further files, which were there already. */

    pthread_mutex_t lock;
    struct texts problems; /* Each left something out. */
    struct texts gaps;     /* What is left out too, but fails nothing. */
};

void tally_count(struct tally *tally, uint64_t size);

/* Takes over `error`, and adds it to the problems unless it is NULL or DBGFS_ABSENT. */
void tally_note(struct tally *tally, struct dbgfs_error *error);

void tally_clear(struct tally *tally);
#define AUTO_TALLY CLEANUP(tally_clear)
