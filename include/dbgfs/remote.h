/* What a resolver's callers need to know of its remote sources. */
#pragma once

#include "dbgfs/resolver.h"

struct net;

/* Whether any source is a URL. With `offline` such a source still answers from the cache. */
bool dbgfs_has_remote(const struct dbgfs_resolver *resolver);

/* The resolver's connections, for other requests to share. They last as long as it does. */
struct net *dbgfs_net(struct dbgfs_resolver *resolver);

/* Notes which build a program's split units belong to, since stores keep them by build ID. */
void dbgfs_expect_units(struct dbgfs_resolver *resolver, const struct dbgfs_program *program);

/* What the catalog makes of the file at a URL, which must be one of the sources. */
struct dbgfs_error *dbgfs_identify_url(struct dbgfs_resolver *resolver, const char *url,
                                       struct dbgfs_file *file);
