/* Indexing one member of a container. */
#pragma once

#include "index/pass.h"
#include "index/spool.h"
#include "unpack/unpack.h"

/* The catalog's row for an entry, before anything is known of its contents. */
struct change member_describe(const struct dbgfs_file *container, const struct entry *entry);

/*
 * Identifies the entry, takes over `added` as one of the scan's changes, and keeps the bytes if the
 * quest has a use for them. If it is a container, `*nested` gets it and `*inner` its bytes, which
 * may be in `spool`.
 */
struct dbgfs_error *member_index(struct scan *scan, struct unpacker *unpacker, struct spool *spool,
                                 const struct entry *entry, struct change *added,
                                 struct dbgfs_file *nested, struct dbgfs_blob **inner);

/* Identifies a file whose contents are at hand, and notes whether the quest seeks it. */
struct dbgfs_error *member_identify(struct scan *scan, enum content content, struct extent contents,
                                    struct change *added);
