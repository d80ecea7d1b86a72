#include "unpack/unpack.h"

#include "format/elf.h"
#include "format/rpm.h"

#include <sys/param.h>

enum {
    PIECE_SIZE = 256 << 10,
    TAR_BLOCK_SIZE = 512,
    MAX_GAP = 256 << 20,
    PADDING_COST = 32,      /* It is read a block at a time. */
    READ_AHEAD = 256 << 10, /* Of a format, which may look like a gap. */
};

/* In the order of trial. */
static const struct unpack_format *const formats[] = {
    &recording_format, &universal_format,  &rpm_format,
    &zip_format,       &libarchive_format, &single_format,
};

static struct dbgfs_error *open_input(struct unpacker *unpacker)
{
    struct sniffed outer;
    TRY(sniff_extent(unpacker->input, &outer));
    if (outer.content == CONTENT_RPM) {
        AUTO_RPM struct rpm rpm = {0};
        TRY(rpm_open(unpacker->input, &rpm));
        unpacker->input = rpm.payload;
        TRY(sniff_extent(unpacker->input, &outer));
    }
    unpacker->content = outer.content;
    if (outer.content == CONTENT_COMPRESSED)
        unpacker->stream = stream_open(unpacker->input, outer.codec);
    return NULL;
}

struct dbgfs_error *unpacker_open(struct dbgfs_blob *container, struct unpacker *unpacker)
{
    *unpacker = (struct unpacker){.container = container, .input = container->extent};
    TRY(open_input(unpacker));
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        unpacker->format = formats[i];
        struct dbgfs_error *error = formats[i]->start(unpacker);
        if (!dbgfs_error_catch(&error, DBGFS_ABSENT))
            return error;
    }
    return dbgfs_error_new(DBGFS_CORRUPT, "not an archive that dbgfs reads");
}

void unpacker_close(struct unpacker *unpacker)
{
    if (unpacker->state)
        unpacker->format->finish(unpacker->state);
    if (unpacker->stream)
        stream_close(unpacker->stream);
    dbgfs_error_free(unpacker->damage);
    buffer_clear(&unpacker->peeked);
    *unpacker = (struct unpacker){0};
}

void unpacker_seek(struct unpacker *unpacker, struct dbgfs_bookmark place)
{
    unpacker->first_ordinal = place.ordinal;
    if (place.offset > 0) {
        unpacker->start = place;
        unpacker->member_end = place.offset;
        unpacker->ordinal = place.ordinal;
    }
}

/* What lay between the last member and this one, beyond a header, is padding. */
static struct dbgfs_error *pay_for_gap(struct unpacker *unpacker, const struct entry *entry,
                                       bool is_skipped)
{
    const uint64_t position = stream_position(unpacker->stream);
    const uint64_t gap = position - MIN(position, unpacker->member_end);
    unpacker->member_end =
        position + (is_skipped || entry->link ? 0 : MIN(entry->size, MAX_FILE_SIZE));
    return unpacker->budget && gap > READ_AHEAD
               ? budget_spend_bytes(unpacker->budget, gap * PADDING_COST)
               : NULL;
}

struct dbgfs_error *unpacker_next(struct unpacker *unpacker, struct entry *entry)
{
    unpacker->peeked.count = 0;
    for (bool is_skipped = true; is_skipped;) {
        *entry = (struct entry){.data_offset = DBGFS_PACKED, .place.ordinal = unpacker->ordinal};
        is_skipped = false;
        unpacker->is_between_members = true;
        TRY(unpacker->format->next(unpacker, entry, &is_skipped));
        unpacker->is_between_members = false;
        unpacker->stated_size = entry->size;
        if (unpacker->stream)
            TRY(pay_for_gap(unpacker, entry, is_skipped));
        if (entry->name && MAX(strlen(entry->name), strlen(entry->link ?: "")) > MAX_NAME_SIZE)
            return dbgfs_error_new(DBGFS_LIMIT, "a name is longer than %d bytes", MAX_NAME_SIZE);
        if (unpacker->budget && entry->name)
            TRY(budget_spend_member(unpacker->budget,
                                    strlen(entry->name) + (entry->link ? strlen(entry->link) : 0)));
        is_skipped = entry->name && (is_skipped || unpacker->ordinal < unpacker->first_ordinal);
        unpacker->ordinal++;
    }
    return NULL;
}

struct dbgfs_error *unpacker_read(struct unpacker *unpacker, void *bytes, size_t capacity,
                                  size_t *size)
{
    *size = 0;
    for (size_t got = 1; got > 0 && *size < capacity; *size += got)
        TRY(unpacker->format->read(unpacker, (char *)bytes + *size, capacity - *size, &got));
    return NULL;
}

struct dbgfs_error *unpacker_peek(struct unpacker *unpacker, size_t size,
                                  const struct buffer **head)
{
    struct buffer *peeked = &unpacker->peeked;
    *head = peeked;
    if (peeked->count >= size)
        return NULL;
    VECTOR_RESERVE(peeked, size);
    size_t got = 0;
    struct dbgfs_error *error =
        unpacker_read(unpacker, peeked->items + peeked->count, size - peeked->count, &got);
    peeked->count += got;
    return error;
}

struct dbgfs_error *unpacker_pour(struct unpacker *unpacker, byte_sink *sink, void *context)
{
    AUTO_FREE void *piece = memory_allocate(PIECE_SIZE);
    uint64_t total = unpacker->peeked.count;
    if (total > 0)
        TRY(sink(context, unpacker->peeked.items, total));
    for (size_t size = PIECE_SIZE; size == PIECE_SIZE;) {
        struct dbgfs_error *error = unpacker_read(unpacker, piece, PIECE_SIZE, &size);
        struct dbgfs_error *refusal = (total += size) > MAX_FILE_SIZE
                                          ? dbgfs_error_new(DBGFS_LIMIT, "larger than 64 GiB")
                                          : sink(context, piece, size);
        if (refusal)
            dbgfs_error_free(error);
        TRY(refusal ? refusal : error);
    }
    return unpacker->stated_size == SIZE_UNKNOWN || total == unpacker->stated_size
               ? NULL
               : dbgfs_error_new(DBGFS_CORRUPT, "not of the size that its header states");
}

static struct dbgfs_error *find_header(struct unpacker *unpacker, struct dbgfs_bookmark *place)
{
    for (uint64_t at = align_up(stream_position(unpacker->stream), TAR_BLOCK_SIZE);;) {
        uint8_t block[TAR_BLOCK_SIZE];
        /* No true ordinal is this high, and it does not depend on where the damage showed. */
        *place = (struct dbgfs_bookmark){at / TAR_BLOCK_SIZE, at};
        for (size_t size = 0, got = 0; size < sizeof block; size += got) {
            TRY(unpacker_input(unpacker, &at, block + size, sizeof block - size, &got));
            if (got == 0)
                return dbgfs_error_new(DBGFS_ABSENT, "no further header");
        }
        if (sniff(block, sizeof block).content == CONTENT_TAR)
            return NULL;
    }
}

bool unpacker_find_intact(struct unpacker *unpacker, struct dbgfs_bookmark *place)
{
    unpacker->is_between_members = false;
    while (unpacker->stream && unpacker->content == CONTENT_TAR &&
           stream_abandon_block(unpacker->stream))
        if (!dbgfs_failed(find_header(unpacker, place)))
            return true;
    return false;
}

uint64_t unpacker_distance(const struct unpacker *unpacker, struct dbgfs_bookmark place)
{
    if (place.offset == 0)
        return place.ordinal;
    return unpacker->stream ? place.offset - stream_restart_point(unpacker->stream, place.offset)
                            : 0;
}

struct dbgfs_error *unpacker_view(struct unpacker *unpacker, uint64_t *position, size_t capacity,
                                  const uint8_t **bytes, size_t *size)
{
    if (unpacker->is_between_members && *position > unpacker->member_end + MAX_GAP)
        return dbgfs_error_new(DBGFS_LIMIT, "over 256 MiB of padding after a member");
    TRY(stream_skip_to(unpacker->stream, *position));
    TRY(stream_peek(unpacker->stream, bytes, size));
    *size = MIN(*size, capacity);
    stream_consume(unpacker->stream, *size);
    *position += *size;
    return NULL;
}

struct dbgfs_error *unpacker_input(struct unpacker *unpacker, uint64_t *position, void *bytes,
                                   size_t capacity, size_t *size)
{
    if (unpacker->stream) {
        const uint8_t *decoded = NULL;
        TRY(unpacker_view(unpacker, position, capacity, &decoded, size));
        if (*size > 0)
            memcpy(bytes, decoded, *size);
        return NULL;
    }
    *size = MIN(capacity, unpacker->input.size - MIN(*position, unpacker->input.size));
    if (*size > 0)
        TRY(extent_read(unpacker->input, *position, bytes, *size));
    *position += *size;
    return NULL;
}

struct dbgfs_error *unpacker_head(struct unpacker *unpacker, uint8_t head[SNIFF_SIZE], size_t *size)
{
    if (!unpacker->stream)
        return unpacker_input(unpacker, &(uint64_t){0}, head, SNIFF_SIZE, size);
    const uint8_t *decoded = NULL;
    TRY(stream_peek(unpacker->stream, &decoded, size));
    if ((*size = MIN(*size, SNIFF_SIZE)) > 0)
        memcpy(head, decoded, *size);
    return NULL;
}
