/* The identity of a file or unit: a build ID, a DWO id, a checksum or a digest. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    DBGFS_ID_MIN = 2,
    DBGFS_ID_MAX = 127, /* The longest whose hex form is a file name. */
};

struct dbgfs_id {
    uint8_t size; /* 0 for none. */
    uint8_t bytes[DBGFS_ID_MAX];
};

struct dbgfs_id_text {
    char hex[2 * DBGFS_ID_MAX + 1];
};

/* An ID of these bytes, or none if their number is out of range. */
struct dbgfs_id dbgfs_id_from_bytes(const void *bytes, size_t size);

/* An ID that reads in hex as `number` does, in `size` bytes. */
struct dbgfs_id dbgfs_id_from_number(uint64_t number, size_t size);

/* Parses hex digits of either case. Returns none if they are not an ID. */
struct dbgfs_id dbgfs_id_parse(const char *hex, size_t length);

/* Parses an ID as people type it: perhaps with "0x", the dashes of a UUID, or white space. */
struct dbgfs_id dbgfs_id_read(const char *text);

struct dbgfs_id_text dbgfs_id_format(const struct dbgfs_id *id);

bool dbgfs_id_equal(const struct dbgfs_id *a, const struct dbgfs_id *b);
