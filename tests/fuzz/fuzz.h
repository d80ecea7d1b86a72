/* Shared by the fuzz targets: inputs as extents, scratch files, and checks. */
#pragma once

#include "base/text.h"
#include "format/elf.h"

enum {
    MAX_PARTS = 8
};

/* An input, cut at each "<|>". Parts past `count` are empty. */
struct parts {
    size_t count;
    struct extent files[MAX_PARTS];
    const char *texts[MAX_PARTS]; /* The same bytes, and a NUL. */
};

/* Each target defines this. */
void fuzz(const struct parts *input);

/* Ends the run with a finding unless `condition` holds. */
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
#define REQUIRE_OK(call) fuzz_require_ok(__FILE__, __LINE__, call)
void fuzz_fail(const char *file, int line, const char *cause) __attribute__((noreturn));
void fuzz_require_ok(const char *file, int line, struct dbgfs_error *error);

/* Frees `error`, and returns whether there was none. */
static inline bool worked(struct dbgfs_error *error)
{
    return !dbgfs_failed(error);
}

/* A new, empty file in memory, which the caller closes. */
int scratch_file(void);

/* A name by which to open it again. The caller frees it. */
char *scratch_path(int fd);

/* What a scratch file holds now. */
struct extent scratch_contents(int fd);

/* A byte_sink that reads its bytes, for the sanitizer to check, and fails past the size_t left. */
byte_sink bounded_sink;
