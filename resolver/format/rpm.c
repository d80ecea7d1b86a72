#include "format/rpm.h"

#include "base/text.h"

enum {
    LEAD_SIZE = 96,
    INTRO_SIZE = 16,
    TAG_SIZE = 16,
    HEADER_MAGIC = 0x8eade8,
    MAX_HEADER_SIZE = 256 << 20, /* rpm's own limit, and ours for all paths together. */
};

enum tag {
    TAG_SIZES = 1028,
    TAG_MODES = 1030,
    TAG_LINKS = 1036,
    TAG_INODES = 1096,
    TAG_DIRECTORY_INDEXES = 1116,
    TAG_BASE_NAMES = 1117,
    TAG_DIRECTORIES = 1118,
    TAG_LONG_SIZES = 5008,
};

struct header {
    uint32_t tag_count;
    uint64_t size; /* Of the tags and their data. */
};

static struct dbgfs_error *corrupt(void)
{
    return dbgfs_error_new(DBGFS_CORRUPT, "corrupt RPM header");
}

static struct dbgfs_error *read_intro(struct extent file, uint64_t offset, struct header *header)
{
    uint8_t bytes[INTRO_SIZE];
    TRY(extent_read(file, offset, bytes, sizeof bytes));
    struct cursor in = cursor_over(bytes, sizeof bytes, ORDER_BIG);
    const uint64_t magic = cursor_number(&in, 3);
    cursor_seek(&in, 8);
    header->tag_count = cursor_u32(&in);
    header->size = (uint64_t)header->tag_count * TAG_SIZE + cursor_u32(&in);
    return magic == HEADER_MAGIC && header->size <= MAX_HEADER_SIZE ? NULL : corrupt();
}

/* A cursor at the tag's values, which is empty if there is no such tag. */
static struct cursor find_tag(const struct rpm *rpm, struct header header, enum tag wanted,
                              uint32_t *count)
{
    struct cursor data = cursor_over_buffer(&rpm->header, ORDER_BIG);
    struct cursor tags = cursor_split(&data, (uint64_t)header.tag_count * TAG_SIZE);
    while (cursor_left(&tags) > 0) {
        const uint32_t tag = cursor_u32(&tags);
        cursor_u32(&tags); /* The type. */
        const uint32_t offset = cursor_u32(&tags);
        *count = cursor_u32(&tags);
        if (tag == wanted) {
            cursor_take(&data, offset);
            return data;
        }
    }
    *count = 0;
    return cursor_over(NULL, 0, ORDER_BIG);
}

static struct dbgfs_error *read_files(struct rpm *rpm, struct header header)
{
    uint32_t count = 0;
    AUTO_VECTOR VECTOR(const char *) directories = {0};
    struct cursor names = find_tag(rpm, header, TAG_DIRECTORIES, &count);
    while (directories.count < count && !names.failed)
        VECTOR_PUSH(&directories, cursor_string(&names));

    struct cursor sizes = find_tag(rpm, header, TAG_LONG_SIZES, &count);
    const size_t size_size = count > 0 ? 8 : 4;
    if (count == 0)
        sizes = find_tag(rpm, header, TAG_SIZES, &count);
    struct cursor modes = find_tag(rpm, header, TAG_MODES, &count);
    struct cursor links = find_tag(rpm, header, TAG_LINKS, &count);
    struct cursor inodes = find_tag(rpm, header, TAG_INODES, &count);
    struct cursor indexes = find_tag(rpm, header, TAG_DIRECTORY_INDEXES, &count);
    names = find_tag(rpm, header, TAG_BASE_NAMES, &count);
    for (size_t total = 0; rpm->files.count < count;) {
        const uint32_t index = cursor_u32(&indexes);
        const char *base = cursor_string(&names);
        if (indexes.failed || names.failed || index >= directories.count || total > MAX_HEADER_SIZE)
            return corrupt();
        const struct rpm_file file = {text_format("%s%s", directories.items[index], base),
                                      cursor_string(&links), cursor_number(&sizes, size_size),
                                      cursor_u32(&inodes), cursor_u16(&modes)};
        VECTOR_PUSH(&rpm->files, file);
        total += strlen(file.path) + sizeof file;
    }
    return NULL;
}

struct dbgfs_error *rpm_open(struct extent file, struct rpm *rpm)
{
    struct header signature;
    TRY(read_intro(file, LEAD_SIZE, &signature));
    const uint64_t start = align_up(LEAD_SIZE + INTRO_SIZE + signature.size, 8);
    struct header header;
    TRY(read_intro(file, start, &header));
    TRY(extent_load(file, start + INTRO_SIZE, header.size, &rpm->header));
    const uint64_t end = start + INTRO_SIZE + header.size;
    TRY(extent_slice(file, end, file.size - end, &rpm->payload));
    return read_files(rpm, header);
}

void rpm_close(struct rpm *rpm)
{
    VECTOR_EACH(file, &rpm->files)
        free(file->path);
    free(rpm->files.items);
    buffer_clear(&rpm->header);
    *rpm = (struct rpm){0};
}
