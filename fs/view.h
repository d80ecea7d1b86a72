/* The programs that a process had open or mapped at one moment. */
#pragma once

#include "caller.h"

struct mapping {
    uint64_t start;
    uint64_t mark;               /* A hash of all that the kernel says of it. */
    struct known_program *known; /* One of the view's programs, or NULL. */
};

/* The kernel's text, and what shows whether it still holds. */
struct map_listing {
    char *text;
    char *name; /* The last component of the request that it was read for. */
    uint64_t mapped_pages;
    int64_t read_at;
};

/* Never changes once it is shared. */
struct view {
    struct caller_programs programs;
    VECTOR(struct mapping) mappings; /* By address. */
    int64_t seen_at;
    int64_t read_at; /* When the oldest of its files was opened. */
    struct map_listing listing;
    atomic_size_t holders;
};

/* What is mapped just as in `earlier`, which may be NULL, is not opened again. */
struct view *view_take(const struct request *request, const struct view *earlier);

void view_release(struct view *view);
DEFINE_AUTO(struct view, view_release)
#define AUTO_VIEW AUTO(view_release)
