/* SHA-256, which names files and checks them. */
#pragma once

#include "base/file.h"
#include "dbgfs/id.h"

#include <nettle/sha2.h>

struct digest {
    uint8_t bytes[SHA256_DIGEST_SIZE];
};

struct hasher {
    struct sha256_ctx state;
};

struct hasher hasher_start(void);
void hasher_add(struct hasher *hasher, const void *bytes, size_t size);
/* Adds the NUL too, so that two lists of texts never run together alike. */
void hasher_add_text(struct hasher *hasher, const char *text);
void hasher_add_number(struct hasher *hasher, uint64_t number);
byte_sink hasher_sink;
struct digest hasher_finish(struct hasher *hasher);

bool digest_equal(const struct digest *a, const struct digest *b);
struct dbgfs_id_text digest_format(const struct digest *digest);
bool digest_parse(const char *hex, struct digest *digest);
