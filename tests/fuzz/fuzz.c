#include "fuzz.h"

#include <errno.h>
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <sys/mman.h>

#define SEPARATOR "<|>"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/*
 * A larger block is refused. That aborts dbgfs, which is a finding, and fails a decompressor that
 * asks for the window that its format allows.
 */
const char *__asan_default_options(void) /* NOLINT(bugprone-reserved-identifier) */
{
    return "max_allocation_size_mb=256:allocator_may_return_null=1";
}

/* Each part has a block of its own, so that the sanitizer sees a read past its end. */
struct part {
    struct reader reader;
    char *bytes;
};

static struct dbgfs_error *read_part(struct reader *reader, uint64_t offset, void *bytes,
                                     size_t size)
{
    if (size > 0)
        memcpy(bytes, ((struct part *)reader)->bytes + offset, size);
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct part parts[MAX_PARTS];
    struct parts input = {0};
    for (size_t i = 0; i < MAX_PARTS; i++) {
        const uint8_t *end = memmem(data, size, SEPARATOR, strlen(SEPARATOR));
        const size_t length = end ? (size_t)(end - data) : size;
        parts[i] = (struct part){{.read = read_part}, memory_zeroed(length + 1, 1)};
        input.texts[i] = memcpy(parts[i].bytes, data, length);
        input.files[i] = (struct extent){.fd = -1, .size = length, .reader = &parts[i].reader};
        input.count += size > 0;
        const size_t used = end ? length + strlen(SEPARATOR) : length;
        data += used;
        size -= used;
    }
    errno = 0; /* A refused block must not affect a later input. */
    fuzz(&input);
    for (size_t i = 0; i < MAX_PARTS; i++)
        free(parts[i].bytes);
    return 0;
}

void fuzz_fail(const char *file, int line, const char *cause)
{
    fprintf(stderr, "%s:%d: check failed: %s\n", file, line, cause);
    abort();
}

void fuzz_require_ok(const char *file, int line, struct dbgfs_error *error)
{
    if (error)
        fuzz_fail(file, line, error->message);
}

int scratch_file(void)
{
    const int fd = memfd_create("scratch", MFD_CLOEXEC);
    REQUIRE(fd >= 0);
    return fd;
}

char *scratch_path(int fd)
{
    return text_format("/proc/self/fd/%d", fd);
}

struct extent scratch_contents(int fd)
{
    struct extent contents;
    REQUIRE_OK(extent_of_file(fd, &contents));
    return contents;
}

struct dbgfs_error *bounded_sink(void *context, const void *bytes, size_t size)
{
    size_t *left = context;
    if (size > *left)
        return dbgfs_error_new(DBGFS_CANCELLED, "enough");
    *left -= size;
    AUTO_BUFFER struct buffer copy = {0};
    buffer_append(&copy, bytes, size);
    return NULL;
}
