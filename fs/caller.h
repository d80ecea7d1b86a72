/* Telling who asks. Reading a caller's /proc files can wait, so only settling may use this. */
#pragma once

#include "programs.h"
#include "tree.h"

struct caller_program {
    char *path; /* As the caller sees it. */
    const char *name;
    struct known_program *known;
};

struct caller_programs {
    VECTOR_FIELDS(struct caller_program);
};

/* Takes a hold of its own on `known`. */
void caller_programs_add(struct caller_programs *programs, const char *path,
                         struct known_program *known);
void caller_programs_clear(struct caller_programs *programs);
#define AUTO_CALLER_PROGRAMS CLEANUP(caller_programs_clear)

/* The path of one of its files in /proc. */
char *caller_path(const struct request *request, const char *name);

/* Adds the kernel's link to each file that it has open. */
void caller_descriptors(const struct request *request, struct texts *links);

/* Adds the program at a path from the caller's root, if there is one. */
void caller_add_named(const struct request *request, const char *path,
                      struct caller_programs *found);

/* Adds the program that one of the kernel's links leads to, even if it has lost its name. */
void caller_add_linked(const struct request *request, const char *link,
                       struct caller_programs *found);

/* Adds the programs that its command line names. */
void caller_add_arguments(const struct request *request, struct caller_programs *found);

/* Adds the words of its command line, as paths from its root. */
void caller_arguments(const struct request *request, struct texts *paths);

/* False if the caller cannot be told. */
bool caller_client(const struct request *request, enum client *client);

/* Whether something is at this path for the caller, from its own root and working directory. */
bool caller_sees(const struct request *request, const char *path, struct stat *status);
