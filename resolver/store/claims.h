/* Which thread is at work on what, so that requests for one thing share one job. */
#pragma once

#include "base/digest.h"
#include "base/text.h"

struct claim;

/* Starts zeroed. */
struct claims {
    pthread_mutex_t lock;
    pthread_cond_t released;
    struct claim *first;
};

/*
 * Claims `key`, waiting while another thread holds it. Takes over `description`. Unless `patient`,
 * it gives NULL after a moment, so that the caller can see whether the other's work was enough.
 */
struct claim *claim_take(struct claims *claims, const struct digest *key, bool patient,
                         char *description);
void claim_release(struct claim *claim);
DEFINE_AUTO(struct claim, claim_release)
#define AUTO_CLAIM AUTO(claim_release) __attribute__((unused))

/* Adds the description of each claim. */
void claims_describe(struct claims *claims, struct texts *descriptions);
