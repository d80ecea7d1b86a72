/* Telling who asks. Reading a caller's /proc files can wait, so only settling may use this. */
#pragma once

#include "programs.h"
#include "tree.h"

/* How surely a file is what the caller is working on, most surely first. */
enum evidence {
    EVIDENCE_OPEN,  /* It has the file open or mapped. */
    EVIDENCE_NAMED, /* Its command line names it. */
    EVIDENCE_PLACE, /* The request mirrors the file's directory and name. */
};

struct caller_program {
    char *path; /* As the caller sees it. */
    struct known_program *known;
};

struct caller_programs {
    VECTOR_FIELDS(struct caller_program);
    const char *only_name; /* If set, files whose names start otherwise are not even opened. */
};

void caller_programs_find(const struct request *request, enum evidence evidence,
                          struct caller_programs *found);
void caller_programs_clear(struct caller_programs *found);
#define AUTO_CALLER_PROGRAMS CLEANUP(caller_programs_clear)

/* Adds the words of its command line, as paths from its root. */
void caller_arguments(const struct request *request, struct texts *paths);

/* False if the caller cannot be told. */
bool caller_client(const struct request *request, enum client *client);

/* Whether something is at this path for the caller, from its own root and working directory. */
bool caller_sees(const struct request *request, const char *path, struct stat *status);
