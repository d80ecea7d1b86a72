/* What export and prefetch share: the files that they are for, and how they report. */
#pragma once

#include "command.h"
#include "dbgfs/closure.h"
#include "export/tally.h"

/*
 * Adds the closure of each file. What a program lacks is a problem. What a library lacks is only a
 * gap, since few machines have debug files for them all.
 */
struct dbgfs_error *subjects_gather(struct dbgfs_resolver *resolver, const struct texts *files,
                                    struct dbgfs_closure *closure, struct tally *tally);

/* Prints the tally, and sets the exit status. `done` is what became of the files: "written". */
void subjects_report(struct invocation *invocation, struct tally *tally, const char *done);
