/* AWS settings and keys, from the environment and the user's files. No metadata service is asked.
 */
#pragma once

#include "net/net.h"

#include <time.h>

struct aws_keys {
    char *id; /* NULL for anonymous access. */
    char *secret;
    char *token;   /* May be NULL. */
    time_t expiry; /* 0 for never. */
};

/* Any of these may be NULL. */
struct aws_profile {
    struct aws_keys keys;
    char *process; /* A command that prints keys; set only if there are none above. */
    char *region;
    char *endpoint;
};

/* Clear `profile` after an error too. */
struct dbgfs_error *aws_profile_load(struct aws_profile *profile);
void aws_profile_clear(struct aws_profile *profile);

/* Runs a credential_process, and replaces `keys` with what it prints. */
struct dbgfs_error *aws_process_run(const char *command, const struct net_watch *watch,
                                    struct aws_keys *keys);

/* Fails unless the keys are whole, and fit to go in a header. */
struct dbgfs_error *aws_keys_check(const struct aws_keys *keys);
void aws_keys_clear(struct aws_keys *keys);
