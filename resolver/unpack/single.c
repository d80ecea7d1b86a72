/* A compressed file that is not an archive, as a container of one nameless member. */
#include "unpack/unpack.h"

static struct dbgfs_error *start(struct unpacker *unpacker)
{
    if (!unpacker->stream)
        return dbgfs_error_new(DBGFS_ABSENT, "not compressed");
    unpacker->state = NEW(uint64_t); /* The position. */
    return NULL;
}

static struct dbgfs_error *next(struct unpacker *unpacker, struct entry *entry, bool *is_skipped)
{
    *is_skipped = false;
    entry->name = unpacker->ordinal == 0 ? "" : NULL;
    entry->size = SIZE_UNKNOWN;
    return NULL;
}

static struct dbgfs_error *read_data(struct unpacker *unpacker, void *bytes, size_t capacity,
                                     size_t *size)
{
    return unpacker_input(unpacker, unpacker->state, bytes, capacity, size);
}

const struct unpack_format single_format = {start, next, read_data, free};
