/* Telling what a file is from its first bytes. */
#pragma once

#include "format/codec.h"

enum {
    SNIFF_SIZE = 512
};

enum content {
    CONTENT_OTHER,
    CONTENT_ELF,
    CONTENT_CORE,
    CONTENT_MACHO,
    CONTENT_GSYM,
    /* The rest hold other files. */
    CONTENT_COMPRESSED,
    CONTENT_UNIVERSAL, /* Mach-O slices. */
    CONTENT_TAR,
    CONTENT_CPIO,
    CONTENT_AR,
    CONTENT_ZIP,
    CONTENT_7Z,
    CONTENT_RPM,
};

struct sniffed {
    enum content content;
    enum codec codec; /* For CONTENT_COMPRESSED. */
};

struct sniffed sniff(const uint8_t *head, size_t size);
struct dbgfs_error *sniff_extent(struct extent file, struct sniffed *sniffed);

static inline bool content_is_container(enum content content)
{
    return content >= CONTENT_COMPRESSED;
}

/* The length of `name` without a compressor's suffix. */
size_t name_length_decompressed(const char *name);

/* Whether the suffix promises a package or an archive, so that other content is worth a report. */
bool name_promises_archive(const char *name);
