#include "prefetch.h"

struct prefetcher {
    struct dbgfs_resolver *resolver;
};

struct prefetcher *prefetcher_create(struct dbgfs_resolver *resolver)
{
    struct prefetcher *prefetcher = NEW(struct prefetcher);
    prefetcher->resolver = resolver;
    return prefetcher;
}

void prefetcher_destroy(struct prefetcher *prefetcher)
{
    free(prefetcher);
}

void prefetcher_notice(struct prefetcher *prefetcher, const struct request *request)
{
    (void)prefetcher, (void)request;
}

bool prefetcher_stop(struct prefetcher *prefetcher)
{
    (void)prefetcher;
    return true;
}
