/* Derivations make a blob from other files, once, and keep it in the cache. */
#pragma once

#include "state.h"

/* Starts the identity of a derived blob. Raise `version` when the same inputs give other bytes. */
struct hasher derivation_start(const char *name, unsigned version);
void derivation_add_input(struct hasher *hasher, const struct digest *input);

/* Writes the blob to the empty file `fd`. */
typedef struct dbgfs_error *derivation(struct dbgfs_resolver *resolver, void *context, int fd);

/* Gives the cached blob, after making it if need be. `what` and `subject` describe the work. */
struct dbgfs_error *derive(struct dbgfs_resolver *resolver, struct hasher *identity,
                           const char *what, const char *subject, derivation *write, void *context,
                           struct dbgfs_blob **blob);

typedef struct dbgfs_error *form_opener(struct dbgfs_resolver *resolver,
                                        const struct dbgfs_file *file, struct dbgfs_blob **blob);

form_opener open_ready, open_dwp, open_gsym;
