/* Writing a DWARF package. The same request gives the same bytes. */
#pragma once

#include "base/file.h"

struct dwp_unit {
    uint64_t id;
    size_t input; /* The caller's number for the file that holds it, of any split_kind. */
};

struct dwp_request {
    /* An ID may come more than once. It is then taken from the lowest input where it is sound. */
    const struct dwp_unit *units;
    size_t count;
    /*
     * Each input is opened once, and closed if that worked. A few are open at a time, on several
     * threads. DBGFS_ABSENT or damage from `open` leaves its units out; other errors end the work.
     */
    struct dbgfs_error *(*open)(void *context, size_t input, struct extent *file);
    void (*close)(void *context, size_t input, struct extent file);
    void *context;
    uint64_t mean_size; /* Of the inputs, if known. It changes only the speed. */
};

struct dwp_problem {
    size_t unit; /* Its place in the request. */
    /*
     * One index cannot describe both DWARF 4 and 5. A package that mixes them has index version 5,
     * and its DWARF 4 units are packed without location lists and type units. Loose files lose
     * nothing.
     */
    bool is_packed;
    struct dbgfs_error *error;
};

struct dwp_report {
    size_t packed;          /* Compile units. */
    unsigned index_version; /* 2 or 5. gdb 13 crashes on 5. */
    VECTOR(struct dwp_problem) problems;
};

/*
 * Writes the package to the empty file `fd`. Fails with DBGFS_ABSENT if no unit could be packed,
 * and DBGFS_LIMIT if a section would pass 4 GiB. Clear `report`, which starts zeroed, either way.
 */
struct dbgfs_error *dwp_write(const struct dwp_request *request, int fd, struct dwp_report *report);
void dwp_report_clear(struct dwp_report *report);
#define AUTO_DWP_REPORT CLEANUP(dwp_report_clear)
