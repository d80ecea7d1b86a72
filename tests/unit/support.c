#include "support.h"

#include "base/text.h"

#include <fcntl.h>

int scratch_enter(void **state)
{
    const char *parent = getenv("TMPDIR");
    *state = text_format("%s/dbgfs-test-XXXXXX", parent ? parent : "/tmp");
    return mkdtemp(*state) ? chdir(*state) : -1;
}

int scratch_leave(void **state)
{
    AUTO_FREE char *directory = *state;
    shell("rm -rf '%s'", directory);
    return chdir("/");
}

void shell(const char *format, ...)
{
    AUTO_FREE char *command = TEXT_FORMAT_ARGUMENTS(format);
    if (system(command) != 0)
        fail_msg("failed: %s", command);
}

struct extent fixture_open(const char *path)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    assert_true(fd >= 0);
    return (struct extent){.fd = fd, .size = (uint64_t)lseek(fd, 0, SEEK_END)};
}

int fixture_create(const char *path)
{
    const int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    assert_true(fd >= 0);
    return fd;
}

void fixture_write(const char *path, const void *bytes, size_t size)
{
    AUTO_CLOSE int fd = fixture_create(path);
    assert_ok(file_write(fd, 0, bytes, size));
}

uint64_t seeded_random(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return *state >> 32;
}

void assert_ok(struct dbgfs_error *error)
{
    if (error)
        fail_msg("unexpected error: %s", error->message);
}

void assert_fails(struct dbgfs_error *error, enum dbgfs_error_code code, const char *text)
{
    if (!error)
        fail_msg("expected an error with \"%s\"", text);
    else if (error->code != code || !strstr(error->message, text))
        fail_msg("expected error %d with \"%s\", got %d: %s", code, text, error->code,
                 error->message);
    dbgfs_error_free(error);
}
