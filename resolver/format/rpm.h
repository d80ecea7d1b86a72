/* The header of an RPM package: its list of files, and where the payload is. */
#pragma once

#include "format/cursor.h"

struct rpm_file {
    char *path;
    const char *link; /* "" unless it is a symbolic link. */
    uint64_t size;
    uint32_t inode; /* Shared by hard links. */
    uint16_t mode;
};

struct rpm {
    struct extent payload;
    VECTOR(struct rpm_file) files;
    struct buffer header;
};

/* Close `rpm`, which starts zeroed, either way. */
struct dbgfs_error *rpm_open(struct extent file, struct rpm *rpm);
void rpm_close(struct rpm *rpm);
#define AUTO_RPM CLEANUP(rpm_close)
