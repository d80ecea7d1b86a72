/* The names that a plain tree needs. Unlike a mount, it has one answer for every client. */
#pragma once

#include "dbgfs/closure.h"

struct name {
    char *path;
    char *target; /* The path in the tree that it stands for; NULL if the tree knows `path`. */
};

struct names {
    VECTOR_FIELDS(struct name);
};

/* Takes over both strings. */
void names_add(struct names *names, char *path, char *target);

/* Adds what clients ask for, and a line to `gaps` where no name would reach gdb. */
void names_of_closure(const struct dbgfs_closure *closure, struct names *names, struct texts *gaps);

/* The directory in the tree that holds a debug file's sources. */
char *names_source_directory(const struct dbgfs_file *debug);

void names_clear(struct names *names);
#define AUTO_NAMES CLEANUP(names_clear)
