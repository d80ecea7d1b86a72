/* The files that were found by ID lately. Clients ask for each of thousands several times over. */
#pragma once

#include "dbgfs/resolver.h"

/* Starts zeroed. */
struct found {
    pthread_mutex_t lock;
    struct finding *by_key;
    unsigned revision; /* Of the catalog that they were found in. */
};

/* `revision` is the catalog's from before the search. It keeps only what an ID alone decides. */
void found_note(struct found *found, unsigned revision, const struct dbgfs_key *key,
                const struct dbgfs_file *file);

/* Gives the answer that was noted, if a search would still give it. */
bool found_recall(struct dbgfs_resolver *resolver, const struct dbgfs_key *key,
                  struct dbgfs_file *file);

void found_clear(struct found *found);
