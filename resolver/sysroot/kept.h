/* The sysroots that have been worked out, kept for the next lookup. */
#pragma once

#include "dbgfs/resolver.h"

struct sysroot;

/* Starts zeroed. */
struct sysroots {
    pthread_mutex_t lock;
    VECTOR(struct sysroot *) kept;
};

void sysroots_clear(struct sysroots *sysroots);

/* The sysroot of this name, as the sources are now. Release it. */
struct dbgfs_error *sysroots_get(struct sysroots *sysroots, struct dbgfs_resolver *resolver,
                                 const char *name, struct sysroot **sysroot);
void sysroot_release(struct sysroot *sysroot);
DEFINE_AUTO(struct sysroot, sysroot_release)
#define AUTO_SYSROOT AUTO(sysroot_release)
