/* The tar side of a recording: headers, and names that are of use once it is unpacked. */
#pragma once

#include "recording/manifest.h"

enum {
    TAR_BLOCK_SIZE = 512
};

/* Appends the header of a file. It holds nothing of the time or the user. */
struct dbgfs_error *tar_append_header(struct buffer *bytes, const char *name, uint64_t size,
                                      bool executable);

/* Appends zeros up to the next block. */
void tar_append_padding(struct buffer *bytes, uint64_t size);

/*
 * Names every member, and appends the end of the archive to `trailer`: hard links that give each
 * module's file its other names, and two blocks of zeros.
 */
struct dbgfs_error *tar_name_members(struct manifest *manifest, struct buffer *trailer);

/* The size that the header of the manifest states, or false if this is no such header. */
bool tar_manifest_size(const char header[TAR_BLOCK_SIZE], uint64_t *size);
