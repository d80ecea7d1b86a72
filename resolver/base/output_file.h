/* Writing a file so that it appears whole or not at all. */
#pragma once

#include "base/file.h"

/* Starts zeroed. */
struct output_file {
    int fd;
    char *path;
    char *temporary; /* NULL while the file has no name. */
};

/* Opens an empty file, for reading too, that will become `path`. The umask applies to `mode`. */
struct dbgfs_error *output_file_start(const char *path, mode_t mode, struct output_file *file);

/* Gives it its name, in place of any file that has it. */
struct dbgfs_error *output_file_commit(struct output_file *file);

/* Gives it its name only if nothing has that yet. */
struct dbgfs_error *output_file_commit_new(struct output_file *file, bool *is_placed);

void output_file_close(struct output_file *file);
#define AUTO_OUTPUT_FILE CLEANUP(output_file_close)
