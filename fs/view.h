/* The programs that a process had open or mapped at one moment. */
#pragma once

#include "caller.h"

struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t mark;                 /* A hash of all that the kernel says of it. */
    struct caller_program program; /* Borrowed from the view's programs, or zeroed. */
};

/* Never changes once it is shared. */
struct view {
    struct caller_programs programs;
    VECTOR(struct mapping) mappings; /* By address. */
    size_t mapped_programs;          /* The others are open, or deleted. */
    char *name;                      /* The last component of the request that it was taken for. */
    uint64_t mapped_pages;
    int64_t seen_at;
    int64_t read_at; /* When the oldest of its files was opened. */
    atomic_size_t holders;
};

/*
 * What is mapped just as in `earlier`, which may be NULL, is opened again only once a second, or if
 * the request is named after it.
 */
struct view *view_take(const struct request *request, const struct view *earlier);

/*
 * lldb asks for one name many times in a row, and the kernel is slow to list many mappings. If the
 * view was taken for this name, the programs that it is named after are still in place, and no
 * other can have been added, this gives those programs. Clear `meant` either way.
 */
bool view_recheck(const struct request *request, const struct view *view,
                  struct caller_programs *meant);

void view_release(struct view *view);
DEFINE_AUTO(struct view, view_release)
#define AUTO_VIEW AUTO(view_release)
