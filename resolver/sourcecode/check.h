/* What a file's contents and dates say of it. */
#pragma once

#include "sourcecode/hunt.h"

enum trust {
    TRUST_FILED, /* It was stored as this build's source file. */
    TRUST_NONE,  /* Only the DWARF, which may name anything, says that it is a source file. */
};

/*
 * Opens a candidate for the hunt's file. Leaves `text` zeroed, and notes the objection, if it is
 * plainly no source file or has the wrong checksum.
 */
struct dbgfs_error *check_open(struct hunt *hunt, const struct dbgfs_file *candidate,
                               enum trust trust, struct dbgfs_source_text *text);

/* Sets `is_verified`, or fails with DBGFS_ABSENT if the DWARF gives another checksum. */
struct dbgfs_error *check_checksum(const struct source_file *named, struct dbgfs_source_text *text);

/* Whether the dates show that `candidate`, open as `blob`, was changed after the build. */
bool check_is_edited(const struct hunt *hunt, const struct dbgfs_file *candidate,
                     const struct dbgfs_blob *blob);
