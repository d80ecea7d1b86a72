#include "export/tally.h"

void tally_count(struct tally *tally, uint64_t size)
{
    tally->files++;
    tally->bytes += size;
}

void tally_note(struct tally *tally, struct dbgfs_error *error)
{
    if (!error || dbgfs_error_catch(&error, DBGFS_ABSENT))
        return;
    LOCK(&tally->lock);
    VECTOR_PUSH(&tally->problems, TAKE(error->message));
    dbgfs_error_free(error);
}

void tally_clear(struct tally *tally)
{
    texts_clear(&tally->problems);
    texts_clear(&tally->gaps);
}
