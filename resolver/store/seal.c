#include "store/seal.h"

#include <sys/stat.h>
#include <xxhash.h>

enum {
    SEALED_MTIME = 1 /* Any write changes it. */
};

struct seal {
    uint64_t size;
    uint32_t checksum;
    uint32_t owner; /* A hash of the identity that it was written for. */
    uint64_t boot;  /* In which the checksum last held. */
};

static uint64_t this_boot(void)
{
    static _Atomic uint64_t boot; /* No process outlives it. */
    AUTO_BUFFER struct buffer text = {0};
    if (!boot && !dbgfs_failed(file_load("/proc/sys/kernel/random/boot_id", &text)))
        boot = XXH3_64bits(text.items, text.count);
    return boot;
}

static uint32_t owner_of(const struct digest *identity)
{
    return (uint32_t)XXH3_64bits(identity, sizeof *identity);
}

static struct dbgfs_error *store(int fd, struct seal seal)
{
    seal.boot = this_boot();
    TRY(file_write(fd, seal.size, &seal, sizeof seal));
    const struct timespec times[] = {{.tv_nsec = UTIME_NOW}, {.tv_sec = SEALED_MTIME}};
    return futimens(fd, times) == 0 ? NULL : dbgfs_error_errno("cannot set a file's times");
}

struct dbgfs_error *seal_write(int fd, const struct digest *identity, const uint32_t *crc,
                               uint64_t *size)
{
    struct extent contents;
    TRY(extent_of_file(fd, &contents));
    uint32_t checksum = crc ? *crc : 0;
    if (!crc)
        TRY(extent_crc32(contents, &checksum));
    return store(fd, (struct seal){.size = *size = contents.size,
                                   .checksum = checksum,
                                   .owner = owner_of(identity)});
}

struct dbgfs_error *seal_check(int fd, const struct digest *identity, bool thorough, uint64_t *size)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return dbgfs_error_errno("cannot read");
    struct extent contents = {.fd = fd, .size = (uint64_t)status.st_size};
    struct seal seal;
    TRY(extent_read(contents, contents.size - sizeof seal, &seal, sizeof seal));
    *size = contents.size -= sizeof seal;
    if (seal.size != contents.size || seal.owner != owner_of(identity))
        return dbgfs_error_new(DBGFS_CORRUPT, "wrong size or name");
    if (!thorough && status.st_mtime == SEALED_MTIME && seal.boot == this_boot())
        return NULL;
    uint32_t actual = 0;
    TRY(extent_crc32(contents, &actual));
    if (actual != seal.checksum)
        return dbgfs_error_new(DBGFS_CHECKSUM, "wrong checksum");
    return thorough ? NULL : store(fd, seal);
}
