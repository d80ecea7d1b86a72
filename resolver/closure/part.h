/* Seeking one part of a module. */
#pragma once

#include "dbgfs/closure.h"

struct dbgfs_part *part_add(struct dbgfs_module *module, enum dbgfs_part_kind kind,
                            const struct dbgfs_id *id, const char *name);
void part_clear(struct dbgfs_part *part);

/* Looks for the part by this key, unless it is found. If `is_thorough`, notes every candidate. */
void part_seek(struct dbgfs_resolver *resolver, const struct dbgfs_key *key, bool is_thorough,
               struct dbgfs_part *part);

/* For a part that is missing: notes the files of this name, which are from other builds. */
void part_note_namesakes(struct dbgfs_resolver *resolver, const char *name,
                         struct dbgfs_part *part);

/* Takes a file off the list of those that were passed over, as nobody could have meant it. */
void part_forget(struct dbgfs_part *part, const struct dbgfs_file *file);
