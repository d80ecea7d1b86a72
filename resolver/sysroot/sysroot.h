/*
 * A sysroot: the files of a core, recording, image or root filesystem, at their own paths. That of
 * a program or an rr trace has only source files. Any thread may call any function.
 */
#pragma once

#include "dbgfs/closure.h"
#include "sysroot/layout.h"
#include "sysroot/nodes.h"
#include "sysroot/source_view.h"

struct sysroot {
    struct node top;
    struct dbgfs_closure closure;
    const struct dbgfs_core *core; /* In the closure, or NULL. */
    struct texts notes;
    struct source_view sources;

    /* For kept.c. */
    struct digest version;
    size_t number;
    int64_t fresh_until; /* If it has notes. */
    atomic_size_t holders;
};

/* What a sysroot is made from. */
struct sysroot_subject {
    struct dbgfs_file file; /* A file in the sources. For a directory, one that marks its kind. */
    char *directory;        /* Or NULL. */
    const char *url;        /* As the user gave it, if the file is a source on a server. */
    size_t number;          /* Of the core in it, from 0. */
};

void sysroot_subject_clear(struct sysroot_subject *subject);
#define AUTO_SYSROOT_SUBJECT CLEANUP(sysroot_subject_clear)

/* Finds what a name stands for: a source, or else a file in a source's directory. */
struct dbgfs_error *sysroot_subject_find(struct dbgfs_resolver *resolver, const char *name,
                                         struct sysroot_subject *subject);

/* Adds the names of those that are known to have a sysroot, from what is indexed. */
struct dbgfs_error *sysroots_list(struct dbgfs_resolver *resolver, struct texts *names);

/* Whether it is a tar or cpio archive, by its first bytes. Packages are not. */
bool is_file_tree(struct dbgfs_resolver *resolver, const struct dbgfs_file *file);

/* Indexes all that is in the outermost file around `file`. */
struct dbgfs_error *index_whole(struct dbgfs_resolver *resolver, const struct dbgfs_file *file);

/* The file at exactly `path` in a container, or on disk if `container` is NULL. */
struct dbgfs_error *file_at(struct dbgfs_resolver *resolver, const struct dbgfs_file *container,
                            const char *path, struct dbgfs_file *file);

/* Each fills a zeroed sysroot, or fails with DBGFS_ABSENT if the subject is of another kind. */
typedef struct dbgfs_error *sysroot_maker(struct dbgfs_resolver *resolver,
                                          const struct sysroot_subject *subject,
                                          struct sysroot *sysroot);
sysroot_maker sysroot_of_program, sysroot_of_trace, sysroot_of_core, sysroot_of_image,
    sysroot_of_archive;

/* An ELF header for the core's machine, of a library with nothing in it. */
struct dbgfs_error *sysroot_stand_in(const struct sysroot *sysroot, struct buffer *bytes);
