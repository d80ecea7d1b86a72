#include "explain/report.h"

static struct dbgfs_error *count(void *context, const struct dbgfs_module_source *source)
{
    struct source_tally *tally = context;
    if (source->is_withheld)
        texts_add(&tally->withheld, source->error->message);
    else if (source->error)
        texts_add(&tally->missing, source->path);
    else if (source->text.is_verified)
        tally->verified++;
    else
        texts_add(&tally->unverified, source->path);
    return NULL;
}

void report_tally_sources(struct dbgfs_resolver *resolver, struct report *report)
{
    VECTOR_EACH(module, &report->closure.modules) {
        struct source_tally tally = {0};
        struct dbgfs_error *error =
            dbgfs_module_sources(resolver, &report->closure, module, DBGFS_AT_HAND, count, &tally);
        if (error)
            tally.failure = TAKE(error->message);
        dbgfs_error_free(error);
        VECTOR_PUSH(&report->tallies, tally);
    }
}

void source_tally_clear(struct source_tally *tally)
{
    texts_clear(&tally->unverified);
    texts_clear(&tally->withheld);
    texts_clear(&tally->missing);
    free(tally->failure);
}
