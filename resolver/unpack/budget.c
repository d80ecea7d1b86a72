#include "unpack/budget.h"

#include "format/elf.h"

#include <sys/param.h>

enum {
    MAX_EXPANSION = 1000,
    FREE_MEMBERS = 100000,
    BYTES_PER_MEMBER = 16,
    MAX_MEMBERS = 4000000,
    NAMES_PER_MEMBER = 256,
};

#define FREE_BYTES (INT64_C(4) << 30)

struct budget budget_for(uint64_t source_size)
{
    const int64_t size = (int64_t)MIN(source_size, INT64_MAX / MAX_EXPANSION / 2);
    return (struct budget){MAX(FREE_BYTES, MAX_EXPANSION * size), MAX_FILE_SIZE,
                           MIN(MAX(FREE_MEMBERS, size / BYTES_PER_MEMBER), MAX_MEMBERS)};
}

struct dbgfs_error *budget_spend_bytes(struct budget *budget, uint64_t size)
{
    if (size > MAX_FILE_SIZE)
        return dbgfs_error_new(DBGFS_LIMIT, "larger than 64 GiB");
    budget->bytes -= (int64_t)size;
    return budget->bytes >= 0
               ? NULL
               : dbgfs_error_new(DBGFS_LIMIT,
                                 "unpacks to over 1000 times its size, and over 4 GiB");
}

struct dbgfs_error *budget_spend_core(struct budget *budget, uint64_t size)
{
    if (size > (uint64_t)budget->core_bytes)
        return budget_spend_bytes(budget, size);
    budget->core_bytes -= (int64_t)size;
    return NULL;
}

struct dbgfs_error *budget_spend_member(struct budget *budget, size_t names_size)
{
    budget->members -= 1 + (int64_t)(names_size / NAMES_PER_MEMBER);
    return budget->members >= 0
               ? NULL
               : dbgfs_error_new(DBGFS_LIMIT,
                                 "too many members: over %d and one for each %d bytes, or over %d",
                                 FREE_MEMBERS, BYTES_PER_MEMBER, MAX_MEMBERS);
}
