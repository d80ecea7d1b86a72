/*
 * The seal at the end of a cached file, which shows that it is as it was written. Files are not
 * synced to disk, so the checksum is compared once after each boot, and after any later write.
 */
#pragma once

#include "base/digest.h"

/* Seals the whole of `fd`, and gives its size without the seal. `crc` may be NULL if unknown. */
struct dbgfs_error *seal_write(int fd, const struct digest *identity, const uint32_t *crc,
                               uint64_t *size);

/* Checks the seal, and with `thorough` always the checksum. */
struct dbgfs_error *seal_check(int fd, const struct digest *identity, bool thorough,
                               uint64_t *size);
