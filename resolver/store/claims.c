#include "store/claims.h"

#include "base/clock.h"

#include <utlist.h>

enum {
    MOMENT_MS = 100
};

struct claim {
    struct claims *claims;
    struct digest key;
    char *description;
    struct claim *next;
};

static bool is_claimed(const struct claims *claims, const struct digest *key)
{
    for (const struct claim *claim = claims->first; claim; claim = claim->next)
        if (digest_equal(&claim->key, key))
            return true;
    return false;
}

struct claim *claim_take(struct claims *claims, const struct digest *key, bool patient,
                         char *description)
{
    const struct timespec deadline = clock_after(MOMENT_MS);
    LOCK(&claims->lock);
    while (is_claimed(claims, key)) {
        if (patient) {
            pthread_cond_wait(&claims->released, &claims->lock);
        } else if (pthread_cond_clockwait(&claims->released, &claims->lock, CLOCK_MONOTONIC,
                                          &deadline) != 0) {
            free(description);
            return NULL;
        }
    }
    struct claim *claim = NEW(struct claim);
    *claim = (struct claim){.claims = claims, .key = *key, .description = description};
    LL_PREPEND(claims->first, claim);
    return claim;
}

void claim_release(struct claim *claim)
{
    struct claims *claims = claim->claims;
    LOCK(&claims->lock);
    LL_DELETE(claims->first, claim);
    pthread_cond_broadcast(&claims->released);
    free(claim->description);
    free(claim);
}

void claims_describe(struct claims *claims, struct texts *descriptions)
{
    LOCK(&claims->lock);
    for (const struct claim *claim = claims->first; claim; claim = claim->next)
        texts_add(descriptions, claim->description);
}
