/* .gnu_debuglink: the name and CRC-32 of a program's debug file. */
#pragma once

#include "format/elf.h"

/* Sets `*name` to a new string, or to NULL if the file has no debuglink. */
struct dbgfs_error *debuglink_read(const struct elf *elf, char **name, uint32_t *crc);

/*
 * Whether the file's debuglink could lead gdb from its ready form to bytes that are served as they
 * are, scripts included. One that cannot be read counts as such.
 */
bool debuglink_leads_astray(const struct elf *elf);

/* Appends the four bytes that give the whole file this CRC. */
struct dbgfs_error *debuglink_forge_crc(int fd, uint32_t wanted);
