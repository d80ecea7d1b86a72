/* Small programs and resolvers for the tests of the core. */
#pragma once

#include "dbgfs/resolver.h"
#include "support.h"

#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

/* Builds `name` (stripped) and `name`.debug, with this build ID in hex. */
void sample_build(const char *name, const char *hex, const char *flags);

/* Writes seeded bytes that compress to about half. */
void sample_noise(const char *path, size_t size, uint64_t seed);

/* A resolver on the space-separated sources, with its cache in the current directory. */
struct sample_resolver {
    struct dbgfs_options options;
    struct dbgfs_resolver *resolver;
};

void sample_resolver_open(const char *sources, struct sample_resolver *sample);
void sample_resolver_close(struct sample_resolver *sample);

struct dbgfs_key sample_key(enum dbgfs_kind kind, const char *hex);

void assert_same_bytes(struct extent actual, const char *path);
