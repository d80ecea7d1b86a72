/* Fixtures and checks that the tests of cores and recordings share. */
#pragma once

#include "support.h"

#include "format/core/core.h"

/*
 * Builds `directory`/app, which has two threads, and its library libpart.so.1, a link to
 * libpart.so.1.0. The program aborts; given an argument, it echoes its input instead.
 */
void build_app(const char *directory, const char *compiler);

/* Bytes in memory behind a reader that counts how many are read. */
struct memory_file {
    struct reader reader;
    struct buffer bytes;
    _Atomic uint64_t bytes_read;
};

struct extent memory_file_extent(struct memory_file *file);
struct extent memory_file_load(struct memory_file *file, const char *path);
void memory_file_clear(struct memory_file *file);
#define AUTO_MEMORY_FILE CLEANUP(memory_file_clear)

/* Changes a few bytes among the `size` at `offset`. */
void mutate(struct buffer *bytes, size_t offset, size_t size, uint64_t *seed);

void read_core(struct extent file, struct core *core);

/* The only module whose path ends so. */
const struct core_module *module_named(const struct core *core, const char *suffix);

struct dbgfs_id build_id_of(int fd);
