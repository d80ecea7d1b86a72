#include "pack/packing.h"

enum {
    MAX_GAPS_OF_ROLE = 20
};

static const struct {
    enum member_role role;
    const char *one;
    const char *many;
} roles[] = {
    {ROLE_CORE, "core", "cores"},
    {ROLE_RR_TRACE, "file of an rr trace", "files of rr traces"},
    {ROLE_EXECUTABLE, "program or library", "programs and libraries"},
    {ROLE_DEBUGINFO, "debug file", "debug files"},
    {ROLE_SUPPLEMENT, "supplementary file", "supplementary files"},
    {ROLE_DWO, "split unit", "split units"},
    {ROLE_DWP, "DWARF package", "DWARF packages"},
    {ROLE_SOURCE, "source file", "source files"},
    {ROLE_THREAD_DB, "libthread_db", "copies of libthread_db"},
};

static void print_gap(const struct recorded_gap *gap, const char *what)
{
    if (gap->role == ROLE_CORE || gap->role == ROLE_RR_TRACE)
        say_text(gap->reason);
    else if (gap->role == ROLE_SOURCE && text_after(gap->reason, gap->path))
        say("missing %s: %s", what, gap->reason);
    else
        say("missing %s: %s: %s", what, *gap->path ? gap->path : "a module without a name",
            gap->reason);
}

void summary_print_gaps(const struct manifest *manifest)
{
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        size_t count = 0;
        VECTOR_EACH(gap, &manifest->missing)
            if (gap->role == roles[i].role && ++count <= MAX_GAPS_OF_ROLE)
                print_gap(gap, roles[i].one);
        if (count > MAX_GAPS_OF_ROLE)
            say("and %zu more %s; the manifest lists them", count - MAX_GAPS_OF_ROLE,
                roles[i].many);
    }
}

void summary_print_members(const struct manifest *manifest,
                           void (*print)(const char *format, ...) DBGFS_PRINTF(1))
{
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        size_t count = 0;
        uint64_t size = 0;
        VECTOR_EACH(member, &manifest->members) {
            count += (member->roles & roles[i].role) != 0;
            size += member->roles & roles[i].role ? member->size : 0;
        }
        if (count > 0)
            print("packed %zu %s, %s", count, count == 1 ? roles[i].one : roles[i].many,
                  size_format(size).text);
    }
}
