/* A file in the sources, as the catalog knows it: one on disk, or a member of another. */
#pragma once

#include "base/digest.h"

/* What a file is good for, and what else is known of it. Bits. */
enum dbgfs_role {
    DBGFS_DWARF = 1 << 0,
    DBGFS_SYMBOLS = 1 << 1,    /* A symbol table, and no DWARF. */
    DBGFS_EXECUTABLE = 1 << 2, /* A program or library, with its code. */
    DBGFS_SUPPLEMENT = 1 << 3, /* A dwz or .debug_sup file. */
    DBGFS_UNITS = 1 << 4,      /* Split units: a .dwo, a .dwp, or an object that kept them. */
    DBGFS_GSYM = 1 << 5,
    DBGFS_CORE = 1 << 6,
    DBGFS_PLAIN = 1 << 7, /* None of the above: perhaps a source file. */
    DBGFS_LINK = 1 << 8,
    DBGFS_CONTAINER = 1 << 9,

    DBGFS_MACHO = 1 << 10,
    DBGFS_HAS_SKELETONS = 1 << 11,
    DBGFS_HAS_SCRIPTS = 1 << 12,
    DBGFS_UNREADY = 1 << 13,       /* It has compressed sections. */
    DBGFS_OBJECT = 1 << 14,        /* A compiler's output that has no identity of its own. */
    DBGFS_PACKAGE = 1 << 15,       /* A .dwp. */
    DBGFS_NEEDS_CUTTING = 1 << 16, /* Its units cannot be served as the file that they are in. */
    DBGFS_DIRECTORY = 1 << 17,     /* It stands for a directory that it is in. */
    DBGFS_HAS_PARTIALS = 1 << 18,  /* dwz has made partial units in it. */
    DBGFS_HARD_LINK = 1 << 19,     /* With DBGFS_LINK. */
    DBGFS_UNPREPARABLE = 1 << 20,  /* Making its ready form showed damage. */
};

/* How far a container has been indexed. */
enum dbgfs_progress {
    DBGFS_INDEXED,
    DBGFS_LISTED,  /* Its metadata names all that it can hold. */
    DBGFS_PARTIAL, /* Only a scan can tell what else it holds. */
    DBGFS_UNSEEN,  /* Not even opened, so it may be any kind of file. */
};

/* A place among a container's members. */
struct dbgfs_bookmark {
    uint64_t ordinal;
    uint64_t offset; /* Of the header in the decoded stream, where reading can start there. */
};

/* Values of `data_offset` that are not offsets. */
enum {
    DBGFS_PACKED = -1,   /* It must be unpacked into the cache. */
    DBGFS_RECORDED = -2, /* It is read from a recording, frame by frame. */
};

struct dbgfs_file {
    struct digest key; /* Names this version of it, in this place. */
    unsigned roles;
    struct dbgfs_id id; /* For a .dwo file, that of its first unit. */
    uint64_t size;
    char *name;   /* Its path in its archive, or else on disk. */
    char *origin; /* As in "app.deb!data.tar.xz!usr/bin/app". */
    /* Where a link leads from the archive's top; a debug file's supplementary file; or NULL. */
    char *link;
    struct dbgfs_id supplement;

    /* The rest is for the resolver. */
    size_t source;
    char *root_path;
    struct digest root;   /* The key of the outermost file. */
    struct digest parent; /* Unless it is the root. */
    struct dbgfs_bookmark place;
    int64_t data_offset; /* In the parent. */
    /* In the parent's decoded stream, if it is there in one piece; or 0. */
    uint64_t decoded_offset;
    enum dbgfs_progress progress;
    struct dbgfs_bookmark resume;
};

struct dbgfs_file dbgfs_file_copy(const struct dbgfs_file *file);
void dbgfs_file_clear(struct dbgfs_file *file);
#define AUTO_FILE CLEANUP(dbgfs_file_clear)

static inline bool dbgfs_file_is_root(const struct dbgfs_file *file)
{
    return digest_equal(&file->key, &file->root);
}

/* The key of a container's member. */
struct digest dbgfs_member_key(const struct digest *container, uint64_t ordinal);

struct dbgfs_files {
    VECTOR_FIELDS(struct dbgfs_file);
};

void dbgfs_files_clear(struct dbgfs_files *files);
#define AUTO_FILES CLEANUP(dbgfs_files_clear)
