#include "base/digest.h"

#include <string.h>

struct hasher hasher_start(void)
{
    struct hasher hasher;
    sha256_init(&hasher.state);
    return hasher;
}

void hasher_add(struct hasher *hasher, const void *bytes, size_t size)
{
    sha256_update(&hasher->state, size, bytes);
}

void hasher_add_text(struct hasher *hasher, const char *text)
{
    hasher_add(hasher, text, strlen(text) + 1);
}

void hasher_add_number(struct hasher *hasher, uint64_t number)
{
    number = htole64(number);
    hasher_add(hasher, &number, sizeof number);
}

struct dbgfs_error *hasher_sink(void *context, const void *bytes, size_t size)
{
    hasher_add(context, bytes, size);
    return NULL;
}

struct digest hasher_finish(struct hasher *hasher)
{
    struct digest digest;
    sha256_digest(&hasher->state, sizeof digest.bytes, digest.bytes);
    return digest;
}

bool digest_equal(const struct digest *a, const struct digest *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

struct dbgfs_id_text digest_format(const struct digest *digest)
{
    const struct dbgfs_id id = dbgfs_id_from_bytes(digest->bytes, sizeof digest->bytes);
    return dbgfs_id_format(&id);
}

bool digest_parse(const char *hex, struct digest *digest)
{
    const struct dbgfs_id id = dbgfs_id_parse(hex, strlen(hex));
    memcpy(digest->bytes, id.bytes, sizeof digest->bytes);
    return id.size == sizeof digest->bytes;
}
