/*
 * The catalog: the files in every source ever indexed, and the labels by which they are found.
 *
 * Rows are keyed by the version of their root file, so processes share them. Each process also
 * has a private listing of the roots that its sources hold now. Every query goes through that
 * listing, so a source speaks only while it is named.
 */
#pragma once

#include "base/text.h"
#include "dbgfs/file.h"

#define CATALOG_NAME "catalog.sqlite"

struct catalog;

/* Close `*catalog` either way. */
struct dbgfs_error *catalog_open(const char *directory, struct catalog **catalog);
void catalog_close(struct catalog *catalog);
DEFINE_AUTO(struct catalog, catalog_close)

/* Frees what is kept of earlier answers. */
void catalog_rest(struct catalog *catalog);

/* Reads all of it, and starts afresh if it is damaged. */
struct dbgfs_error *catalog_verify(struct catalog *catalog, bool *is_sound);

/* Rises when the listing is lost and must be set again. */
unsigned catalog_epoch(const struct catalog *catalog);

/* A file that a source holds now. */
struct root {
    struct digest key;
    char *path;
    uint64_t size;
};

struct roots {
    VECTOR_FIELDS(struct root);
};

void roots_clear(struct roots *roots);
#define AUTO_ROOTS CLEANUP(roots_clear)

/* Adds roots to a source's listing, after emptying it if `replace`. */
struct dbgfs_error *catalog_list(struct catalog *catalog, size_t source, const struct roots *roots,
                                 bool replace);

/* Takes one label and its file, which it may TAKE. False ends the query. No query may be made. */
typedef bool label_visitor(void *context, const char *label, struct dbgfs_file *file);

/* Visits the labels that start with `prefix`, in no order. */
struct dbgfs_error *catalog_each(struct catalog *catalog, const char *prefix, label_visitor *visit,
                                 void *context);

/* Adds the files with this label. */
struct dbgfs_error *catalog_find(struct catalog *catalog, const char *label,
                                 struct dbgfs_files *files);

/* DBGFS_ABSENT if no listed source holds it. */
struct dbgfs_error *catalog_get(struct catalog *catalog, const struct digest *key,
                                struct dbgfs_file *file);

/* Adds a container's members in order. */
struct dbgfs_error *catalog_members(struct catalog *catalog, const struct dbgfs_file *container,
                                    struct dbgfs_files *files);

/* Adds the roots of a source that are not fully indexed, smallest first. */
struct dbgfs_error *catalog_unfinished(struct catalog *catalog, size_t source,
                                       struct dbgfs_files *files);

/* Adds a line for each problem that was found in a source's files. */
struct dbgfs_error *catalog_problems(struct catalog *catalog, size_t source, struct texts *lines);

/* A change to the catalog. */
struct change {
    enum {
        CHANGE_ADD,      /* The file, with `texts` as its labels. */
        CHANGE_PROGRESS, /* The container's `progress` and `resume`. */
        CHANGE_DROP,     /* The container's members from `resume` on, with theirs. */
        CHANGE_PROBLEM,  /* The file has the problems in `texts`. */
        CHANGE_REJECT,   /* The file's `roles`, now that damage has shown. */
    } kind;
    struct dbgfs_file file;
    struct texts texts;
};

void change_clear(struct change *change);
#define AUTO_CHANGE CLEANUP(change_clear)

struct changes {
    VECTOR_FIELDS(struct change);
};

/* Notes a change to a copy of `file`, and returns it. */
struct change *changes_add(struct changes *changes, int kind, const struct dbgfs_file *file);
void changes_add_problem(struct changes *changes, const struct dbgfs_file *file, const char *text);
void changes_clear(struct changes *changes);
#define AUTO_CHANGES CLEANUP(changes_clear)

/* Makes all the changes or none, and clears them. DBGFS_STALE if their root was forgotten. */
struct dbgfs_error *catalog_apply(struct catalog *catalog, struct changes *changes);

/* Forgets the roots that are no longer on disk as they were indexed, or with `all` every one. */
struct dbgfs_error *catalog_collect(struct catalog *catalog, bool all);
