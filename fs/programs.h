/* What was read of the programs that requests were about, since each brings many requests. */
#pragma once

#include "client.h"
#include "dbgfs/resolver.h"

#include <uthash.h>

/* Never changes once it is shared. */
struct known_program {
    struct digest key; /* Its version on disk, or its key in the catalog. */
    struct dbgfs_program
        program;        /* Its skeletons are sorted by the last component of their names. */
    enum client client; /* Only where the program was asked about as a client. */
    atomic_size_t holders;
    UT_hash_handle hh;
};

/* Starts zeroed. */
struct programs {
    pthread_mutex_t lock;
    struct known_program *by_key;
    struct known_program *clients;
};

/* These give a hold that the caller releases, or NULL. What is not ELF says nothing of itself. */
struct known_program *programs_recall(struct programs *programs, const struct digest *key);
struct known_program *programs_read_disk(struct programs *programs, int fd);
struct dbgfs_error *programs_read_source(struct programs *programs, struct dbgfs_resolver *resolver,
                                         const struct dbgfs_file *file,
                                         struct known_program **known);

/* Which debugger the program behind one of the kernel's links is. False if it cannot be read. */
bool programs_client(struct programs *programs, const char *link, enum client *client);

void known_program_release(struct known_program *known);
DEFINE_AUTO(struct known_program, known_program_release)
#define AUTO_KNOWN AUTO(known_program_release)

void programs_clear(struct programs *programs);
