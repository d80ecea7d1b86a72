/* What the catalog answered lately. Clients ask for each of thousands of files several times. */
#pragma once

#include "dbgfs/file.h"

#include <pthread.h>

/* Starts zeroed. */
struct answers {
    pthread_mutex_t lock;
    struct catalog_answer *by_question;
    size_t weight;
    unsigned revision; /* Of the database that they all came from. */
};

/* Adds copies of the files that were noted for this question in this revision. False if none were.
 */
bool answers_recall(struct answers *answers, unsigned revision, const char *question,
                    struct dbgfs_files *files);

/* `revision` is from before the query. */
void answers_note(struct answers *answers, unsigned revision, const char *question,
                  const struct dbgfs_file *files, size_t count);

void answers_clear(struct answers *answers);
