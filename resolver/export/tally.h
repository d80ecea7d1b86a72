/* What a long job has done, and what it could not do. Any thread may add to it. */
#pragma once

#include "base/text.h"

#include <stdatomic.h>
#include <stdint.h>

/* Starts zeroed. */
struct tally {
    atomic_size_t files;
    _Atomic uint64_t bytes;
    atomic_size_t kept;        /* Further files, which were there already. */
    _Atomic uint64_t underway; /* Further bytes, of files that are partly uploaded. */
    void (*progress)(const char *what, uint64_t done, uint64_t total); /* May be NULL. */

    pthread_mutex_t lock;
    int64_t next_showing; /* 0 before the first call of tally_show. */
    bool is_shown;
    struct texts problems; /* Each left something out. */
    struct texts gaps;     /* What is left out too, but fails nothing. */
};

void tally_count(struct tally *tally, uint64_t size);
void tally_keep(struct tally *tally);

/* Shows the counts as progress, once the job has taken a moment; and takes them off the screen. */
void tally_show(struct tally *tally);
void tally_hide(struct tally *tally);

/* Takes over `line`, and adds it to the gaps. */
void tally_gap(struct tally *tally, char *line);

/* Takes over `error`, and adds it to the problems unless it is NULL or DBGFS_ABSENT. */
void tally_note(struct tally *tally, struct dbgfs_error *error);

void tally_clear(struct tally *tally);
#define AUTO_TALLY CLEANUP(tally_clear)
