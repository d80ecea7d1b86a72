#include "format/elf.h"

#include "base/text.h"

#include <sys/param.h>

enum {
    COMPRESS_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which glibc 2.36 lacks. */
    MAX_TABLE_SIZE = 256 << 20,
    MAX_ZDEBUG_NAME = 256, /* Each is written anew in a copy, though many may share one. */
    FREE_INFLATED_SIZE = 1 << 30,
    MAX_INFLATION = 1000,
};

struct table {
    uint64_t offset;
    uint64_t entry_size;
    uint64_t count;
};

static struct dbgfs_error *corrupt(const char *what)
{
    return dbgfs_error_new(DBGFS_CORRUPT, "corrupt ELF file: %s", what);
}

static struct dbgfs_error *load_table(const struct elf *elf, struct table table, size_t entry_size,
                                      struct buffer *bytes)
{
    if (table.count == 0)
        return NULL;
    if (table.entry_size != entry_size || table.count > MAX_TABLE_SIZE / entry_size)
        return corrupt("bad size of a header table");
    return extent_load(elf->file, table.offset, table.count * entry_size, bytes);
}

static struct dbgfs_error *read_segments(struct elf *elf, struct table table)
{
    const size_t word = elf->word_size;
    AUTO_BUFFER struct buffer bytes = {0};
    TRY(load_table(elf, table, word == 8 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr), &bytes));
    if (table.count > 0)
        elf->headers_end = MAX(elf->headers_end, table.offset + bytes.count);
    for (struct cursor in = cursor_over_buffer(&bytes, elf->order); cursor_left(&in) > 0;) {
        struct elf_segment segment = {.type = cursor_u32(&in)};
        if (word == 8)
            segment.flags = cursor_u32(&in);
        segment.offset = cursor_number(&in, word);
        segment.address = cursor_number(&in, word);
        cursor_take(&in, word);
        segment.file_size = cursor_number(&in, word);
        segment.memory_size = cursor_number(&in, word);
        if (word == 4)
            segment.flags = cursor_u32(&in);
        segment.alignment = cursor_number(&in, word);
        VECTOR_PUSH(&elf->segments, segment);
    }
    return NULL;
}

static struct elf_section parse_section(struct cursor *in, size_t word, uint32_t *name_offset)
{
    struct elf_section section = {.name = ""};
    *name_offset = cursor_u32(in);
    section.type = cursor_u32(in);
    section.flags = cursor_number(in, word);
    section.address = cursor_number(in, word);
    section.offset = cursor_number(in, word);
    section.size = cursor_number(in, word);
    section.link = cursor_u32(in);
    section.info = cursor_u32(in);
    section.alignment = cursor_number(in, word);
    section.entry_size = cursor_number(in, word);
    return section;
}

/* Reads the names, and after them a copy in which ".zdebug_x" is spelled "..debug_x". */
static struct dbgfs_error *read_names(struct elf *elf, size_t *size)
{
    if (elf->names_index >= elf->sections.count)
        return corrupt("no table of section names");
    const struct elf_section *table = &elf->sections.items[elf->names_index];
    if (table->size > MAX_TABLE_SIZE)
        return corrupt("section names are too long");
    if (elf_section_has_bytes(table))
        TRY(extent_load(elf->file, table->offset, table->size, &elf->names));
    buffer_append(&elf->names, "", 1);
    *size = elf->names.count;
    VECTOR_RESERVE(&elf->names, *size);
    buffer_append(&elf->names, elf->names.items, *size);
    return NULL;
}

/* Sections that shared their bytes many times over would make any reader's work quadratic. */
static struct dbgfs_error *check_places(const struct elf *elf)
{
    uint64_t total = 0;
    VECTOR_EACH(section, &elf->sections) {
        if (!elf_section_has_bytes(section))
            continue;
        struct extent slice;
        TRY(extent_slice(elf->file, section->offset, section->size, &slice));
        if ((total += section->size) > 2 * elf->file.size)
            return corrupt("its sections overlap");
    }
    return NULL;
}

static struct dbgfs_error *read_sections(struct elf *elf, struct table table,
                                         struct table *segments)
{
    const size_t entry_size = elf->word_size == 8 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
    uint32_t name_offset = 0;
    if (table.count == 0 || elf->names_index == SHN_XINDEX || segments->count == PN_XNUM) {
        /* Numbers too large for the ELF header are in the first section's. */
        uint8_t bytes[sizeof(Elf64_Shdr)];
        TRY(extent_read(elf->file, table.offset, bytes, entry_size));
        struct cursor in = cursor_over(bytes, entry_size, elf->order);
        const struct elf_section first = parse_section(&in, elf->word_size, &name_offset);
        table.count = table.count == 0 ? first.size : table.count;
        elf->names_index = elf->names_index == SHN_XINDEX ? first.link : elf->names_index;
        segments->count = segments->count == PN_XNUM ? first.info : segments->count;
    }

    AUTO_BUFFER struct buffer bytes = {0};
    TRY(load_table(elf, table, entry_size, &bytes));
    AUTO_FREE uint32_t *name_offsets = memory_zeroed(table.count, sizeof *name_offsets);
    struct cursor in = cursor_over_buffer(&bytes, elf->order);
    for (size_t i = 0; i < table.count; i++)
        VECTOR_PUSH(&elf->sections, parse_section(&in, elf->word_size, &name_offsets[i]));
    if (table.count > 0)
        elf->sections.items[0].type = SHT_NULL; /* Number 0 means no section, whatever it says. */

    size_t names_size = 0;
    TRY(read_names(elf, &names_size));
    for (size_t i = 0; i < table.count; i++) {
        struct elf_section *section = &elf->sections.items[i];
        char *name = (char *)elf->names.items + MIN(name_offsets[i], names_size - 1);
        section->zdebug =
            text_after(name, ".zdebug_") && strnlen(name, MAX_ZDEBUG_NAME) < MAX_ZDEBUG_NAME;
        if (section->zdebug) {
            name += names_size + 1;
            *name = '.';
        }
        section->name = name;
    }
    return check_places(elf);
}

/*
 * The true count is in a section header, which comes last in a core. The table is followed by the
 * first segment's bytes or, since gcore puts its notes last, by the second's.
 */
static struct dbgfs_error *count_many_segments(const struct elf *elf, struct table *segments)
{
    uint64_t end = UINT64_MAX;
    for (size_t i = 0; i < 2; i++) {
        uint8_t bytes[sizeof(uint64_t)];
        TRY(extent_read(elf->file, segments->offset + i * segments->entry_size + elf->word_size,
                        bytes, elf->word_size));
        struct cursor in = cursor_over(bytes, elf->word_size, elf->order);
        const uint64_t offset = cursor_number(&in, elf->word_size);
        if (offset > segments->offset)
            end = MIN(end, offset);
    }
    segments->count = (end - segments->offset) / MAX(segments->entry_size, 1);
    return NULL;
}

static struct dbgfs_error *open_headers(struct extent file, bool with_sections, struct elf *elf)
{
    *elf = (struct elf){.file = file};
    const size_t size = MIN(file.size, sizeof elf->header);
    TRY(extent_read(file, 0, elf->header, size));
    if (memcmp(elf->header, ELFMAG, SELFMAG) != 0)
        return dbgfs_error_new(DBGFS_CORRUPT, "not an ELF file");
    const uint8_t class = elf->header[EI_CLASS];
    const uint8_t data = elf->header[EI_DATA];
    if ((class != ELFCLASS32 && class != ELFCLASS64) ||
        (data != ELFDATA2LSB && data != ELFDATA2MSB))
        return corrupt("unknown class or byte order");
    const size_t word = elf->word_size = class == ELFCLASS64 ? 8 : 4;
    elf->order = data == ELFDATA2MSB ? ORDER_BIG : ORDER_LITTLE;

    struct cursor in = cursor_over(elf->header, size, elf->order);
    cursor_take(&in, EI_NIDENT);
    elf->type = cursor_u16(&in);
    elf->machine = cursor_u16(&in);
    cursor_take(&in, 4 + word); /* Version and entry point. */
    struct table segments = {.offset = cursor_number(&in, word)};
    struct table sections = {.offset = cursor_number(&in, word)};
    cursor_take(&in, 4 + 2); /* Flags and header size. */
    segments.entry_size = cursor_u16(&in);
    segments.count = cursor_u16(&in);
    sections.entry_size = cursor_u16(&in);
    sections.count = cursor_u16(&in);
    elf->names_index = cursor_u16(&in);
    if (in.failed)
        return corrupt("the header is cut short");
    elf->headers_end = in.at;

    if (with_sections && sections.offset != 0 && elf->type != ET_CORE)
        TRY(read_sections(elf, sections, &segments));
    else if (segments.count == PN_XNUM)
        TRY(count_many_segments(elf, &segments));
    return read_segments(elf, segments);
}

struct dbgfs_error *elf_open(struct extent file, struct elf *elf)
{
    return open_headers(file, true, elf);
}

struct dbgfs_error *elf_open_segments(struct extent file, struct elf *elf)
{
    return open_headers(file, false, elf);
}

void elf_close(struct elf *elf)
{
    free(elf->sections.items);
    free(elf->segments.items);
    buffer_clear(&elf->names);
    *elf = (struct elf){0};
}

const struct elf_section *elf_find(const struct elf *elf, const char *name)
{
    VECTOR_EACH(section, &elf->sections)
        if (elf_section_has_bytes(section) && text_equal(section->name, name))
            return section;
    return NULL;
}

static struct dbgfs_error *check_inflated_size(const struct elf *elf, uint64_t size)
{
    if (size > FREE_INFLATED_SIZE && size / MAX_INFLATION > elf->file.size)
        return dbgfs_error_new(DBGFS_LIMIT,
                               "inflates to over %d times the file's size, and over %d GiB",
                               MAX_INFLATION, FREE_INFLATED_SIZE >> 30);
    return NULL;
}

struct dbgfs_error *elf_contents(const struct elf *elf, const struct elf_section *section,
                                 struct elf_contents *contents)
{
    *contents = (struct elf_contents){.alignment = section->alignment};
    if (!elf_section_has_bytes(section))
        return NULL;
    struct extent *stored = &contents->stored.input;
    TRY(extent_slice(elf->file, section->offset, section->size, stored));
    contents->size = section->size;
    if (!elf_section_is_compressed(section))
        return NULL;

    uint8_t header[sizeof(Elf64_Chdr)] = {0};
    const size_t size = MIN(stored->size, sizeof header);
    TRY(extent_read(*stored, 0, header, size));
    struct cursor in = cursor_over(header, size, elf->order);
    uint32_t method = ELFCOMPRESS_ZLIB;
    if (section->flags & SHF_COMPRESSED) {
        method = cursor_u32(&in);
        cursor_seek(&in, elf->word_size);
        contents->size = cursor_number(&in, elf->word_size);
        contents->alignment = cursor_number(&in, elf->word_size);
    } else if (memcmp(header, "ZLIB", 4) == 0) {
        in.order = ORDER_BIG;
        cursor_take(&in, 4);
        contents->size = cursor_u64(&in);
    } else {
        return NULL; /* GNU tools store a .zdebug section as it is when that is smaller. */
    }
    if (in.failed || (method != ELFCOMPRESS_ZLIB && method != COMPRESS_ZSTD))
        return dbgfs_error_new(DBGFS_CORRUPT, "section %s: unknown compression", section->name);
    if (contents->size > MAX_FILE_SIZE)
        return dbgfs_error_new(DBGFS_LIMIT, "section %s: inflates past 64 GiB", section->name);
    TRY(check_inflated_size(elf, contents->size));
    contents->compressed = true;
    contents->stored.codec = method == COMPRESS_ZSTD ? CODEC_ZSTD : CODEC_ZLIB;
    return extent_slice(*stored, in.at, stored->size - in.at, stored);
}

struct dbgfs_error *elf_check_inflation(const struct elf *elf)
{
    uint64_t total = 0;
    VECTOR_EACH(section, &elf->sections) {
        struct elf_contents contents;
        struct dbgfs_error *error = elf_contents(elf, section, &contents);
        if (error && !dbgfs_error_is_damage(error))
            return error;
        /* A damaged section troubles only those who read it. */
        total += dbgfs_failed(error) ? 0 : contents.size;
    }
    return check_inflated_size(elf, total);
}

struct dbgfs_error *elf_pour(const struct elf *elf, const struct elf_section *section,
                             byte_sink *sink, void *context)
{
    struct elf_contents contents;
    TRY(elf_contents(elf, section, &contents));
    return dbgfs_error_wrap(contents.compressed
                                ? segment_pour(&contents.stored, contents.size, sink, context)
                                : extent_pour(contents.stored.input, sink, context),
                            "section %s", section->name);
}

struct dbgfs_error *elf_load(const struct elf *elf, const struct elf_section *section,
                             struct buffer *buffer)
{
    if (!section || !elf_section_has_bytes(section))
        return NULL;
    if (elf_section_is_compressed(section))
        return elf_pour(elf, section, buffer_sink, buffer);
    return extent_load(elf->file, section->offset, section->size, buffer);
}
