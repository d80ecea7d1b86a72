/* Debuggers ask for one library at a time. This fetches the others ahead of them. */
#pragma once

#include "tree.h"

struct prefetcher;

struct prefetcher *prefetcher_create(struct dbgfs_resolver *resolver);
void prefetcher_destroy(struct prefetcher *prefetcher);

/* Starts no more work, and does not wait. Returns whether none is still going on. */
bool prefetcher_stop(struct prefetcher *prefetcher);

/* Told of the programs and cores of a debugger that is starting. They must outlive the tree. */
void prefetcher_expect(struct tree *tree, const struct texts *files);

/* Told of each request for a build by its ID, before that is settled. It never waits. */
void prefetcher_notice(struct prefetcher *prefetcher, const struct request *request);
