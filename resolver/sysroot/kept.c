#include "sysroot/kept.h"

#include "base/clock.h"
#include "state.h"
#include "sysroot/sysroot.h"

#include <sys/param.h>

enum {
    MAX_KEPT = 16,
    INCOMPLETE_MS = 5000, /* What is missing may be added to the sources. */
    REST_FACTOR = 20,     /* But a large one must not be made over and over while it is read. */
    MAX_INCOMPLETE_MS = 60000,
};

void sysroot_release(struct sysroot *sysroot)
{
    if (--sysroot->holders > 0)
        return;
    nodes_clear(&sysroot->top);
    source_view_clear(&sysroot->sources);
    dbgfs_closure_clear(&sysroot->closure);
    texts_clear(&sysroot->notes);
    free(sysroot);
}

void sysroots_clear(struct sysroots *sysroots)
{
    VECTOR_EACH(kept, &sysroots->kept)
        sysroot_release(*kept);
    free(sysroots->kept.items);
}

/* Looks from the newest back. */
static struct sysroot *recall(struct sysroots *sysroots, const struct sysroot_subject *subject)
{
    LOCK(&sysroots->lock);
    for (size_t i = sysroots->kept.count; i-- > 0;) {
        struct sysroot *kept = sysroots->kept.items[i];
        if (digest_equal(&kept->version, &subject->file.key) && kept->number == subject->number &&
            (kept->notes.count == 0 || clock_ms() < kept->fresh_until)) {
            kept->holders++;
            return kept;
        }
    }
    return NULL;
}

static void keep(struct sysroots *sysroots, struct sysroot *sysroot)
{
    LOCK(&sysroots->lock);
    size_t count = 0;
    VECTOR_EACH(kept, &sysroots->kept) {
        const bool is_oldest = kept == sysroots->kept.items && sysroots->kept.count == MAX_KEPT;
        if (is_oldest || (digest_equal(&(*kept)->version, &sysroot->version) &&
                          (*kept)->number == sysroot->number))
            sysroot_release(*kept);
        else
            sysroots->kept.items[count++] = *kept;
    }
    sysroots->kept.count = count;
    sysroot->holders++;
    VECTOR_PUSH(&sysroots->kept, sysroot);
}

static struct dbgfs_error *make(struct dbgfs_resolver *resolver,
                                const struct sysroot_subject *subject, struct sysroot *sysroot)
{
    static sysroot_maker *const makers[] = {sysroot_of_program, sysroot_of_trace, sysroot_of_image,
                                            sysroot_of_core, sysroot_of_archive};
    /* A mount for all users must not show them the owner's files that a core happens to name. */
    sysroot->closure.root = resolver->options->public_only ? "/dev/null" : NULL;
    for (size_t i = 0; i < COUNT_OF(makers); i++) {
        struct dbgfs_error *error = makers[i](resolver, subject, sysroot);
        if (!dbgfs_error_catch(&error, DBGFS_ABSENT))
            return error;
    }
    return dbgfs_error_new(DBGFS_ABSENT, "%s: not a core, a recording or an image",
                           subject->directory ? subject->directory : subject->file.origin);
}

struct dbgfs_error *sysroots_get(struct sysroots *sysroots, struct dbgfs_resolver *resolver,
                                 const char *name, struct sysroot **sysroot)
{
    AUTO_SYSROOT_SUBJECT struct sysroot_subject subject = {0};
    TRY(sysroot_subject_find(resolver, name, &subject));
    if ((*sysroot = recall(sysroots, &subject)))
        return NULL;
    AUTO_SYSROOT struct sysroot *new = NEW(struct sysroot);
    *new = (struct sysroot){.version = subject.file.key, .number = subject.number, .holders = 1};
    const int64_t began = clock_ms();
    TRY(make(resolver, &subject, new));
    const int64_t now = clock_ms();
    new->fresh_until =
        now + MAX(INCOMPLETE_MS, MIN(REST_FACTOR * (now - began), MAX_INCOMPLETE_MS));
    keep(sysroots, new);
    *sysroot = TAKE(new);
    return NULL;
}
