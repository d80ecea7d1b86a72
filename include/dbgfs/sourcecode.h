/*
 * Source code: the files that a build's DWARF names, and finding each in the resolver's sources.
 * Nothing outside those sources is read, not even at the path that the DWARF gives.
 */
#pragma once

#include "dbgfs/resolver.h"
#include "sourcecode/ends.h"
#include "sourcecode/source_files.h"

struct dbgfs_source_file {
    struct source_file named; /* Ambiguous also if two different files come to one place. */
    char *place;              /* Its path below buildid/<id>/source: `named.path`, confined. */
};

/* Never changes, so any number of threads may share it. */
struct dbgfs_sourcecode {
    struct dbgfs_file debug;
    VECTOR(struct dbgfs_source_file) files; /* Sorted by place, each place once. */
    struct ends ends;                       /* The same, by the ends of their places. */
    /* Sorted: the directories that a path enters only to leave by "..", each with a final slash. */
    struct texts detours;
    struct dbgfs_blob *holder; /* Private. */
};

/* Lists the files that `debug` names. The lists used last are kept, so asking again is cheap. */
struct dbgfs_error *dbgfs_sourcecode_open(struct dbgfs_resolver *resolver,
                                          const struct dbgfs_file *debug,
                                          struct dbgfs_sourcecode **code);
void dbgfs_sourcecode_release(struct dbgfs_sourcecode *code);
DEFINE_AUTO(struct dbgfs_sourcecode, dbgfs_sourcecode_release)
#define AUTO_SOURCECODE AUTO(dbgfs_sourcecode_release)

/* The file at this place, or NULL. */
const struct dbgfs_source_file *dbgfs_sourcecode_at(const struct dbgfs_sourcecode *code,
                                                    const char *place);

/* Whether a named path leads through this place. */
bool dbgfs_sourcecode_has_directory(const struct dbgfs_sourcecode *code, const char *place);

struct dbgfs_source_text {
    struct dbgfs_blob *blob; /* Byte for byte as it was found. */
    char *origin;
    bool is_verified; /* It has the DWARF's checksum, but perhaps for its line ends. */
};

void dbgfs_source_text_clear(struct dbgfs_source_text *text);
#define AUTO_SOURCE_TEXT CLEANUP(dbgfs_source_text_clear)

enum dbgfs_reach {
    DBGFS_AT_HAND, /* Ask no server. */
    DBGFS_ANYWHERE,
};

/*
 * Finds and opens one of `code->files`, by the rules in docs/source-files.md. DBGFS_ABSENT says why
 * the likeliest file was passed over. `text` starts zeroed.
 */
struct dbgfs_error *dbgfs_sourcecode_get(struct dbgfs_resolver *resolver,
                                         const struct dbgfs_sourcecode *code,
                                         const struct dbgfs_source_file *file,
                                         enum dbgfs_reach reach, struct dbgfs_source_text *text);

/*
 * For a client that asks by place alone, and has read the debug files in `served`: gives the debug
 * file of the build that has a file there, or else sets `*is_directory`. Unstripped programs in the
 * sources count too, since a client reads those by itself. DBGFS_ABSENT if the place could stand
 * for two different files.
 */
struct dbgfs_error *dbgfs_sourcecode_choose(struct dbgfs_resolver *resolver,
                                            const struct dbgfs_files *served, const char *place,
                                            struct dbgfs_file *debug, bool *is_directory);
