/* Servers on loopback for the network tests, and a client with a clean environment. */
#pragma once

#include "support.h"

#include "base/text.h"
#include "net/clock.h"
#include "net/remote.h"

#include <stdio.h>

struct test_server {
    char *name; /* Its root is the directory of this name; it keeps the rest in NAME.* */
    char *url;
    FILE *input;
};

/*
 * Set-up and tear-down: a scratch directory that is also the home directory, and an environment
 * with no network settings. The servers and remotes below last until the tear-down.
 */
int network_enter(void **state);
int network_leave(void **state);
#define NETWORK_TEST(test) cmocka_unit_test_setup_teardown(test, network_enter, network_leave)

/* See faulty_server.py for the rules, and real_server.py for the kinds. */
const struct test_server *faulty_start(const char *name, const char *rules);
void faulty_set_rules(const struct test_server *server, const char *format, ...) DBGFS_PRINTF(2);
/* How many of its requests had this text in their line or headers. */
size_t faulty_count(const struct test_server *server, const char *text);
const struct test_server *real_start(const char *name, const char *kind);

/* The client reads the environment when it is first used in a test. */
struct net *test_net(void);
struct remote *test_remote(const char *format, ...) DBGFS_PRINTF(1);

/* Writes a file of bytes that depend on its size alone, and the directories above it. */
void random_file(const char *path, size_t size);
void text_file(const char *path, const char *format, ...) DBGFS_PRINTF(2);

/* Downloads into the file "got". */
struct dbgfs_error *download(struct remote *remote, const char *path);
void assert_got(const char *path);
void assert_reads_as(struct extent remote, const char *path, uint64_t offset, size_t size);

/* A watch that is cancelled soon after. Join the thread. */
struct interruption {
    atomic_bool flag;
    struct net_watch watch;
    pthread_t thread;
};
void interrupt_soon(struct interruption *interruption);
