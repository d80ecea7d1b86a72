/* Requests for split DWARF that hold only a name. */
#pragma once

#include "area.h"

/* The DWO id in a name that a ready form gives a unit, or none. */
struct dbgfs_id unit_id_in_name(const char *name);
/* Such a name is a file wherever the ready form is, since a link costs gdb twice the requests. */
bool is_unit_name(const char *name);

struct dbgfs_error *answer_unit(const struct request *request, const struct dbgfs_id *id,
                                struct answer *answer);

/* What `path`, as a client would build it from a directory and a unit's name, stands for. */
struct unit_match {
    bool is_directory;
    int closeness; /* 0 if no unit fits; higher is a longer part of its path. */
    uint64_t id;
    bool is_ambiguous;
};

/* These improve `match`, which starts zeroed, with skeletons in a known_program's order. */
void match_unit_files(const struct skeletons *skeletons, const char *path,
                      struct unit_match *match);
/* Far slower, so it does nothing once a unit fits. */
void match_unit_directories(const struct skeletons *skeletons, const char *path,
                            struct unit_match *match);

/* DBGFS_ABSENT, with the reason, unless the match is one unit that the sources hold. */
struct dbgfs_error *answer_match(const struct request *request, const struct unit_match *match,
                                 struct answer *answer);

/* How a client would do without the package that it asks for. */
enum alternative {
    ALTERNATIVE_NONE,    /* Only this name serves it. */
    ALTERNATIVE_NAMES,   /* It would ask for the units by the names in the skeletons. */
    ALTERNATIVE_RENAMED, /* It would ask for them by identity. */
};

/* DBGFS_ABSENT, with the reason, if a package of these units would do this caller harm. */
struct dbgfs_error *check_package(const struct request *request, const struct skeletons *skeletons,
                                  enum alternative alternative);

/* Settles a name beside a debug file: one of its units, a directory of them, or its package. */
struct dbgfs_error *answer_beside(const struct request *request, const struct dbgfs_file *file,
                                  const char *name, enum alternative alternative,
                                  struct answer *answer);
