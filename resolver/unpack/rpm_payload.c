/*
 * The payload of an RPM that may hold large files, which libarchive does not read. It is cpio
 * stripped down to a file's number in the RPM header before each member.
 */
#include "unpack/unpack.h"

#include "format/rpm.h"

#include <inttypes.h>
#include <sys/param.h>

#define MAGIC "07070X"

enum {
    MAGIC_SIZE = sizeof MAGIC - 1,
    HEADER_SIZE = MAGIC_SIZE + 8,
    ALIGNMENT = 4,
};

struct state {
    struct rpm rpm;
    uint32_t *holders; /* By inode: the file that has the bytes, the last of its hard links. */
    uint64_t position;
    uint64_t end; /* Of the current member. */
};

static struct dbgfs_error *start(struct unpacker *unpacker)
{
    uint8_t head[SNIFF_SIZE];
    size_t size = 0;
    TRY(unpacker_head(unpacker, head, &size));
    if (unpacker->input.size == unpacker->container->extent.size || size < MAGIC_SIZE ||
        memcmp(head, MAGIC, MAGIC_SIZE) != 0)
        return dbgfs_error_new(DBGFS_ABSENT, "not this kind of payload");
    struct state *state = unpacker->state = NEW(struct state);
    TRY(rpm_open(unpacker->container->extent, &state->rpm));
    const size_t count = state->rpm.files.count;
    state->holders = memory_zeroed(count + 1, sizeof *state->holders);
    for (uint32_t i = 0; i < count; i++)
        state->holders[MIN(state->rpm.files.items[i].inode, count)] = i;
    return NULL;
}

static struct dbgfs_error *read_data(struct unpacker *unpacker, void *bytes, size_t capacity,
                                     size_t *size)
{
    struct state *state = unpacker->state;
    *size = 0;
    if (state->position == state->end)
        return NULL;
    TRY(unpacker_input(unpacker, &state->position, bytes,
                       MIN(capacity, state->end - state->position), size));
    return *size > 0 ? NULL
                     : dbgfs_error_new(DBGFS_TRUNCATED, "truncated at byte %" PRIu64,
                                       unpacker->container->extent.size);
}

static struct dbgfs_error *next(struct unpacker *unpacker, struct entry *entry, bool *is_skipped)
{
    struct state *state = unpacker->state;
    state->position = MAX(align_up(state->end, ALIGNMENT), unpacker->start.offset);
    state->end = state->position + HEADER_SIZE;
    entry->place.offset = state->position;
    char header[HEADER_SIZE + 1] = "";
    size_t size = 0;
    TRY(unpacker_read(unpacker, header, HEADER_SIZE, &size));
    if (text_after(header, "070701"))
        return NULL; /* The trailer is in the usual form. */
    const size_t index = strtoul(header + MAGIC_SIZE, NULL, 16);
    const size_t count = state->rpm.files.count;
    if (!text_after(header, MAGIC) || index >= count)
        return dbgfs_error_new(DBGFS_CORRUPT, "damaged header in the RPM payload");

    const struct rpm_file *file = &state->rpm.files.items[index];
    const size_t holder = state->holders[MIN(file->inode, count)];
    entry->name = file->path;
    entry->link_is_hard = S_ISREG(file->mode) && file->inode > 0 && holder != index;
    if (entry->link_is_hard)
        entry->link = state->rpm.files.items[holder].path;
    else if (S_ISLNK(file->mode))
        entry->link = file->link;
    *is_skipped = !S_ISREG(file->mode) && !S_ISLNK(file->mode);
    entry->size = *is_skipped || entry->link_is_hard ? 0 : MIN(file->size, INT64_MAX);
    state->position = align_up(state->position, ALIGNMENT);
    state->end = state->position + entry->size;
    return NULL;
}

static void finish(void *context)
{
    struct state *state = context;
    rpm_close(&state->rpm);
    free(state->holders);
    free(state);
}

const struct unpack_format rpm_format = {start, next, read_data, finish};
