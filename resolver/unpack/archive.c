/* tar, cpio, ar, zip and 7z, through libarchive. It gets no filters: the stream is decoded. */
#include "unpack/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <sys/param.h>

enum {
    BUFFER_SIZE = 128 << 10,
    HEADER_READ_SIZE = 4 << 10, /* After a jump, often only a header is wanted. */
    READ_STEP = 4 << 10,
    TAR_END_SIZE = 1024,
};

struct state {
    struct unpacker *unpacker;
    struct archive *archive;
    locale_t utf8; /* In the C locale, libarchive drops names that are not ASCII. */
    uint64_t position;
    size_t read_size;
    bool ran_out;
    struct dbgfs_error *input_error;
    uint8_t buffer[BUFFER_SIZE];
};

static const struct {
    int (*enable)(struct archive *archive);
    bool is_streamed; /* It can be read from any header on, and so from a compressed stream. */
    bool is_stored;   /* The bytes of members are as they are. */
} kinds[] = {
    [CONTENT_TAR] = {archive_read_support_format_tar, true, true},
    [CONTENT_CPIO] = {archive_read_support_format_cpio, true, true},
    [CONTENT_AR] = {archive_read_support_format_ar, false, true},
    [CONTENT_ZIP] = {archive_read_support_format_zip, false, false},
    [CONTENT_7Z] = {archive_read_support_format_7zip, false, false},
};

static la_ssize_t on_read(struct archive *archive, void *context, const void **bytes)
{
    (void)archive;
    struct state *state = context;
    size_t size = 0;
    const uint8_t *given = state->buffer;
    struct unpacker *unpacker = state->unpacker;
    if (!state->input_error)
        state->input_error =
            unpacker->stream
                ? unpacker_view(unpacker, &state->position, state->read_size, &given, &size)
                : unpacker_input(unpacker, &state->position, state->buffer, state->read_size,
                                 &size);
    *bytes = given;
    state->read_size = MIN(2 * state->read_size, BUFFER_SIZE);
    state->ran_out = size == 0;
    return state->input_error ? ARCHIVE_FATAL : (la_ssize_t)size;
}

static la_int64_t on_skip(struct archive *archive, void *context, la_int64_t size)
{
    (void)archive;
    struct state *state = context;
    /* The last byte is left to be read, so that libarchive notices if it is missing. */
    state->position += (uint64_t)size - 1;
    state->read_size = HEADER_READ_SIZE;
    return size - 1;
}

static la_int64_t on_seek(struct archive *archive, void *context, la_int64_t offset, int whence)
{
    (void)archive;
    struct state *state = context;
    const uint64_t size = state->unpacker->input.size;
    const uint64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? state->position : size;
    if (base + (uint64_t)offset > size)
        return ARCHIVE_FATAL;
    state->read_size = HEADER_READ_SIZE;
    return (la_int64_t)(state->position = base + (uint64_t)offset);
}

static struct dbgfs_error *failure(struct state *state)
{
    if (state->input_error)
        return dbgfs_error_copy(state->input_error);
    if (state->ran_out)
        return dbgfs_error_new(DBGFS_TRUNCATED, "truncated at byte %" PRIu64,
                               state->unpacker->container->extent.size);
    const char *text = archive_error_string(state->archive);
    text = text ? text : "damaged archive";
    return dbgfs_error_new(DBGFS_CORRUPT, "%.*s", (int)strcspn(text, "\n"), text);
}

static struct dbgfs_error *start(struct unpacker *unpacker)
{
    uint8_t head[SNIFF_SIZE];
    size_t size = 0;
    TRY(unpacker_head(unpacker, head, &size));
    const enum content content = unpacker->content = sniff(head, size).content;
    if (content >= COUNT_OF(kinds) || !kinds[content].enable ||
        (unpacker->stream && !kinds[content].is_streamed))
        return dbgfs_error_new(DBGFS_ABSENT, "not an archive");
    unpacker->has_index = !kinds[content].is_stored;
    struct state *state = unpacker->state = memory_allocate(sizeof *state);
    memset(state, 0, offsetof(struct state, buffer));
    state->unpacker = unpacker;
    state->read_size = HEADER_READ_SIZE;
    if (unpacker->has_index)
        state->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    return NULL;
}

static struct dbgfs_error *open_archive(struct state *state)
{
    const enum content content = state->unpacker->content;
    struct archive *archive = state->archive = memory_check(archive_read_new());
    state->position = state->unpacker->start.offset;
    kinds[content].enable(archive);
    if (content == CONTENT_TAR)
        archive_read_set_format_option(archive, "tar", "read_concatenated_archives", "1");
    archive_read_set_callback_data(archive, state);
    archive_read_set_read_callback(archive, on_read);
    archive_read_set_skip_callback(archive, on_skip);
    if (!kinds[content].is_stored)
        archive_read_set_seek_callback(archive, on_seek);
    return archive_read_open1(archive) == ARCHIVE_OK ? NULL : failure(state);
}

/* In an uncompressed tar file, the members after a damaged header are still good. */
static struct dbgfs_error *read_header(struct state *state, struct archive_entry **header)
{
    struct unpacker *unpacker = state->unpacker;
    for (;;) {
        const locale_t saved = uselocale(state->utf8);
        errno = 0; /* libarchive exits if a name does not convert while errno is ENOMEM. */
        int result = archive_read_next_header(state->archive, header);
        uselocale(saved);
        /* Another tar file may follow the zero blocks that end one, but so may a signature. */
        if (result == ARCHIVE_RETRY && archive_filter_bytes(state->archive, 0) -
                                               archive_read_header_position(state->archive) >=
                                           TAR_END_SIZE)
            result = ARCHIVE_EOF;
        if (result == ARCHIVE_EOF)
            *header = NULL;
        if (!state->input_error && result != ARCHIVE_RETRY && result >= ARCHIVE_FAILED)
            return NULL;
        if (result != ARCHIVE_RETRY || unpacker->stream || state->input_error)
            return failure(state);
        if (!unpacker->damage)
            unpacker->damage = failure(state);
    }
}

static struct dbgfs_error *next(struct unpacker *unpacker, struct entry *entry, bool *is_skipped)
{
    struct state *state = unpacker->state;
    struct archive_entry *header = NULL;
    if (!state->archive)
        TRY(open_archive(state));
    TRY(read_header(state, &header));
    if (!header)
        return NULL;

    const uint64_t base = unpacker->start.offset;
    if (kinds[unpacker->content].is_streamed)
        entry->place.offset = base + (uint64_t)archive_read_header_position(state->archive);
    const char *name = archive_entry_pathname(header);
    entry->name = name && *name ? name : "?";
    entry->size =
        archive_entry_size_is_set(header) ? (uint64_t)archive_entry_size(header) : SIZE_UNKNOWN;
    const char *hard_link = archive_entry_hardlink(header);
    /* cpio keeps the bytes with the last of a file's names. */
    entry->link_is_hard = hard_link && entry->size + 1 <= 1;
    entry->link = entry->link_is_hard ? hard_link : archive_entry_symlink(header);
    entry->alias = entry->link_is_hard ? NULL : hard_link;
    const mode_t type = archive_entry_filetype(header);
    /* ar keeps its tables of symbols and names as members. */
    *is_skipped =
        (!entry->link && type != AE_IFREG && type != 0) || !entry->name[strspn(entry->name, "/")];

    entry->is_sparse = archive_entry_sparse_count(header) > 0;
    if (!kinds[unpacker->content].is_stored || entry->link || entry->is_sparse)
        return NULL;
    const uint64_t offset = base + (uint64_t)archive_filter_bytes(state->archive, 0);
    /* A member that is cut short stays packed, and fails when it is read. */
    if (unpacker->stream)
        entry->decoded_offset = offset;
    else if (!dbgfs_failed(extent_slice(unpacker->input, offset, entry->size, &entry->contents)))
        entry->data_offset = (int64_t)(entry->contents.offset - unpacker->container->extent.offset);
    return NULL;
}

static struct dbgfs_error *read_data(struct unpacker *unpacker, void *bytes, size_t capacity,
                                     size_t *size)
{
    struct state *state = unpacker->state;
    /* archive_read_data drops what it has copied when it fails, so it copies little at a time. */
    la_ssize_t got = archive_read_data(state->archive, bytes, MIN(capacity, READ_STEP));
    /* It reports an end once before the hole that ends a sparse member. */
    if (got == 0 && unpacker->content == CONTENT_TAR)
        got = archive_read_data(state->archive, bytes, MIN(capacity, READ_STEP));
    *size = (size_t)MAX(got, 0);
    return got < 0 ? failure(state) : NULL;
}

static void finish(void *context)
{
    struct state *state = context;
    archive_read_free(state->archive);
    if (state->utf8)
        freelocale(state->utf8);
    dbgfs_error_free(state->input_error);
    free(state);
}

const struct unpack_format libarchive_format = {start, next, read_data, finish};
