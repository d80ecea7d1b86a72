#include "export/tally.h"

#include "base/clock.h"

enum {
    REDRAW_MS = 500
};

void tally_show(struct tally *tally)
{
    LOCK(&tally->lock);
    const int64_t now = clock_ms();
    if (!tally->progress || now < tally->next_showing)
        return;
    tally->is_shown = tally->next_showing != 0;
    tally->next_showing = now + REDRAW_MS;
    AUTO_FREE char *what = text_format("exporting, %zu files done", tally->files + tally->kept);
    if (tally->is_shown)
        tally->progress(what, tally->bytes + tally->underway, 0);
}

void tally_hide(struct tally *tally)
{
    if (TAKE(tally->is_shown))
        tally->progress(NULL, 0, 0);
}

void tally_count(struct tally *tally, uint64_t size)
{
    tally->files++;
    tally->bytes += size;
    tally_show(tally);
}

void tally_keep(struct tally *tally)
{
    tally->kept++;
    tally_show(tally);
}

void tally_gap(struct tally *tally, char *line)
{
    LOCK(&tally->lock);
    VECTOR_PUSH(&tally->gaps, line);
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
    tally_hide(tally);
    texts_clear(&tally->problems);
    texts_clear(&tally->gaps);
}
