/* The source files that DWARF names, and which of them may be taken from a disk. */
#pragma once

#include "format/dwarf/line.h"

struct source_file {
    char *path; /* Joined with comp_dir, as debuggers spell it. It may be relative, or hold "..". */
    bool has_md5;
    uint8_t md5[LINE_MD5_SIZE];
    bool is_ambiguous; /* Two units give it different checksums. */
};

struct source_files {
    VECTOR_FIELDS(struct source_file);
};

/*
 * Lists each file of the units' line tables once, in their order. `supplement` is the dwz or
 * .debug_sup file, or NULL; without it, units that keep their comp_dir there are left out. Clear
 * `files`, which starts zeroed, either way.
 */
struct dbgfs_error *source_files_read(const struct elf *debug, const struct elf *supplement,
                                      struct source_files *files);
void source_files_clear(struct source_files *files);
#define AUTO_SOURCE_FILES CLEANUP(source_files_clear)

enum source_verdict {
    SOURCE_UNVERIFIED, /* The DWARF has no checksum for it. */
    SOURCE_VERIFIED,
    SOURCE_DIFFERS,
};

struct dbgfs_error *source_file_check(const struct source_file *file, struct extent contents,
                                      enum source_verdict *verdict);

/*
 * Opens a path that DWARF names, as `root_open` does. DWARF can name any file, so one that is
 * plainly no source (a key, a file of the system, a link to one) fails with DBGFS_CORRUPT and the
 * reason.
 */
struct dbgfs_error *source_file_open(const char *root, const char *path, int *fd);

/* The same judgement of a file in an archive. */
struct dbgfs_error *source_member_check(const char *path, struct extent contents);
