/* .gnu_debuglink: the name and CRC-32 of a program's debug file. */
#pragma once

#include "format/elf.h"

/* Sets `*name` to a new string, or to NULL if the file has no debuglink. */
struct dbgfs_error *debuglink_read(const struct elf *elf, char **name, uint32_t *crc);

/* Appends the four bytes that give the whole file this CRC. */
struct dbgfs_error *debuglink_forge_crc(int fd, uint32_t wanted);
