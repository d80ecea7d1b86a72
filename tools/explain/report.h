/* What `explain` found, and the two ways to print it. */
#pragma once

#include "dbgfs/closure.h"

/* How a module's source files stand. */
struct source_tally {
    size_t verified;
    struct texts unverified;
    struct texts withheld; /* Each with its reason. */
    struct texts missing;
    char *failure; /* Why they could not be listed, or NULL. */
};

struct report {
    const char *subject;
    struct dbgfs_closure closure;
    VECTOR(struct source_tally) tallies; /* One for each module. */
    struct dbgfs_status sources;
    struct texts notes; /* Advice, and what was noticed on the way. */
    bool is_complete;
};

void report_print_text(const struct report *report);
void report_print_json(const struct report *report);

/* Looks for each module's source files, but on no server. */
void report_tally_sources(struct dbgfs_resolver *resolver, struct report *report);
void source_tally_clear(struct source_tally *tally);

/* Adds what the user can do about each thing that is missing or out of some client's reach. */
void report_advise(struct report *report);
