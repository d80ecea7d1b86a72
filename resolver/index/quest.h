/* One search in progress: what it seeks, and what the threads that index for it share. */
#pragma once

#include "state.h"

struct quest {
    struct dbgfs_resolver *resolver;
    const struct dbgfs_key *key; /* NULL to index without seeking anything. */
    struct texts labels;         /* A file with one of these is a candidate. */
    struct texts hints;          /* A container with one of these, or of `labels`, goes first. */
    unsigned roles;              /* A candidate must have one. */
    char *directory; /* If set, a label that starts so shows the directory that is sought. */
    bool seeks_all;  /* A find does not end it. */

    atomic_bool is_found;      /* A likely file is in the catalog, or about to be. */
    atomic_bool met_other;     /* Another thread was indexing something, so look again. */
    _Atomic int64_t allowance; /* For caching members that were unpacked anyway, in bytes. */

    pthread_mutex_t lock;
    struct changes deferred;
};

struct dbgfs_error *quest_start(struct dbgfs_resolver *resolver, const struct dbgfs_key *key,
                                struct quest *quest);
void quest_clear(struct quest *quest);
#define AUTO_QUEST CLEANUP(quest_clear)

/* Whether one of `labels` is among the quest's labels or, if `or_hints`, its hints. */
bool quest_matches(const struct quest *quest, const struct texts *labels, bool or_hints);

/* Why a candidate does not fit, as far as the catalog shows; or NULL. */
char *quest_objection(const struct quest *quest, const struct dbgfs_file *file);

/* Takes `size` from the allowance, if that much is left. */
bool quest_affords(struct quest *quest, uint64_t size);

/* Takes changes that nobody waits for, so that many small files share one transaction. */
struct dbgfs_error *quest_defer(struct quest *quest, struct changes *changes);
struct dbgfs_error *quest_flush(struct quest *quest);
