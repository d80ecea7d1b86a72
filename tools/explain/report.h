/* What `explain` found, and the two ways to print it. */
#pragma once

#include "dbgfs/closure.h"

struct report {
    const char *subject;
    struct dbgfs_closure closure;
    struct dbgfs_status sources;
    struct texts notes; /* Advice, and what was noticed on the way. */
    bool is_complete;
};

void report_print_text(const struct report *report);
void report_print_json(const struct report *report);

/* Adds what the user can do about each thing that is missing or out of some client's reach. */
void report_advise(struct report *report);
