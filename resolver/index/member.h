/* Indexing the members of a container, for scan.c. */
#pragma once

#include "index/quest.h"
#include "unpack/unpack.h"

/* The indexing of one root and all within it. */
struct scan {
    struct quest *quest;
    struct changes changes;
    struct draft spool; /* Holds the packed member being looked at. */
    int64_t flushed_at;
    int64_t bytes_left; /* To unpack before it counts as a bomb. */
    size_t members;
    bool is_probe; /* The file is probably here under its own name, so others may be passed over. */
    bool has_found;
};

/* The catalog's row for an entry, before anything is known of its contents. */
struct change member_describe(const struct dbgfs_file *container, const struct entry *entry);

/*
 * Identifies the entry, takes over `added` as one of the scan's changes, and keeps the bytes if the
 * quest has a use for them. If it is a container, `*nested` gets it and `*inner` its bytes, which
 * `*draft` may hold.
 */
struct dbgfs_error *member_index(struct scan *scan, struct unpacker *unpacker,
                                 const struct entry *entry, struct change *added,
                                 struct dbgfs_file *nested, struct dbgfs_blob **inner,
                                 struct draft *draft);

/* Adds a file whose contents are at hand to the changes, and notes whether the quest seeks it. */
struct dbgfs_error *scan_identify(struct scan *scan, enum content content, struct extent contents,
                                  struct change *added);
