#include "format/core/image.h"

#include "base/text.h"
#include "format/elf_note.h"

#include <limits.h>
#include <sys/param.h>

enum {
    MAX_NOTES_SIZE = 256 << 20
};

static uint64_t size_present(const struct elf *elf, const struct elf_segment *segment)
{
    return MIN(segment->file_size, elf->file.size - MIN(segment->offset, elf->file.size));
}

static int compare_segments(const void *a, const void *b)
{
    return COMPARE(((const struct elf_segment *)a)->address,
                   ((const struct elf_segment *)b)->address);
}

void core_memory_open(const struct elf *elf, struct core_memory *memory)
{
    *memory = (struct core_memory){.elf = elf};
    VECTOR_EACH(segment, &elf->segments) {
        struct elf_segment present = *segment;
        present.file_size = MIN(size_present(elf, segment), segment->memory_size);
        if (segment->type == PT_LOAD && segment->address + segment->memory_size > segment->address)
            VECTOR_PUSH(&memory->segments, present);
    }
    VECTOR_SORT(&memory->segments, compare_segments);
}

void core_memory_close(struct core_memory *memory)
{
    free(memory->segments.items);
}

const struct elf_segment *core_memory_from(const struct core_memory *memory, uint64_t address)
{
    const struct elf_segment *found = NULL;
    for (size_t low = 0, high = memory->segments.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const struct elf_segment *segment = &memory->segments.items[middle];
        if (segment->address + segment->memory_size > address) {
            found = segment;
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return found;
}

struct extent core_memory_at(const struct core_memory *memory, uint64_t address, uint64_t limit)
{
    const struct elf_segment *segment = core_memory_from(memory, address);
    struct extent bytes = memory->elf->file;
    bytes.size = 0;
    if (segment && address >= segment->address && address - segment->address < segment->file_size) {
        bytes.offset += segment->offset + (address - segment->address);
        bytes.size = MIN(limit, segment->file_size - (address - segment->address));
    }
    return bytes;
}

struct dbgfs_error *core_memory_words(const struct core_memory *memory, uint64_t address,
                                      uint64_t *words, size_t count, bool *found)
{
    const size_t word = memory->elf->word_size;
    const struct extent extent = core_memory_at(memory, address, count * word);
    AUTO_BUFFER struct buffer bytes = {0};
    TRY(extent_load(extent, 0, extent.size, &bytes));
    struct cursor in = cursor_over_buffer(&bytes, memory->elf->order);
    for (size_t i = 0; i < count; i++)
        words[i] = cursor_number(&in, word);
    *found = !in.failed;
    return NULL;
}

struct dbgfs_error *core_memory_path(const struct core_memory *memory, uint64_t address,
                                     char **path)
{
    char bytes[PATH_MAX];
    const struct extent extent = core_memory_at(memory, address, sizeof bytes);
    TRY(extent_read(extent, 0, bytes, extent.size));
    struct cursor in = cursor_over(bytes, extent.size, memory->elf->order);
    *path = text_copy(cursor_string(&in));
    return NULL;
}

static int compare_mappings(const void *a, const void *b)
{
    return COMPARE(((const struct file_mapping *)a)->start,
                   ((const struct file_mapping *)b)->start);
}

static void parse_mappings(struct cursor in, size_t word, struct core_notes *notes)
{
    const uint64_t count = cursor_number(&in, word);
    const uint64_t page_size = cursor_number(&in, word);
    if (notes->paths.items || count > cursor_left(&in) / (3 * word))
        return;
    struct cursor ranges = cursor_split(&in, count * 3 * word);
    buffer_append(&notes->paths, in.data + in.at, cursor_left(&in));
    struct cursor paths = cursor_over_buffer(&notes->paths, in.order);
    while (cursor_left(&ranges) > 0) {
        struct file_mapping mapping = {.path = cursor_string(&paths)};
        mapping.start = cursor_number(&ranges, word);
        mapping.end = cursor_number(&ranges, word);
        mapping.offset = cursor_number(&ranges, word) * page_size;
        if (*mapping.path && mapping.start < mapping.end)
            VECTOR_PUSH(&notes->mappings, mapping);
    }
    VECTOR_SORT(&notes->mappings, compare_mappings);
}

static void parse_auxv(struct cursor in, size_t word, struct core_notes *notes)
{
    for (uint64_t type; (type = cursor_number(&in, word)) != AT_NULL;) {
        const uint64_t value = cursor_number(&in, word);
        if (type == AT_PHDR)
            notes->program_headers = value;
        else if (type == AT_ENTRY)
            notes->entry = value;
        else if (type == AT_BASE)
            notes->interpreter = value;
        else if (type == AT_SYSINFO_EHDR)
            notes->vdso = value;
        else if (type == AT_EXECFN)
            notes->program_name = value;
    }
}

struct dbgfs_error *core_notes_read(const struct elf *elf, struct core_notes *notes)
{
    uint64_t total = 0;
    VECTOR_EACH(segment, &elf->segments) {
        const uint64_t size = size_present(elf, segment);
        if (segment->type != PT_NOTE || size == 0)
            continue;
        if ((total += size) > MAX_NOTES_SIZE)
            return dbgfs_error_new(DBGFS_LIMIT, "the core's notes are larger than %d MiB",
                                   MAX_NOTES_SIZE >> 20);
        AUTO_BUFFER struct buffer bytes = {0};
        TRY(extent_load(elf->file, segment->offset, size, &bytes));
        struct cursor in = cursor_over_buffer(&bytes, elf->order);
        for (struct elf_note note; elf_note_next(&in, 4, &note);) {
            if (note.type == NT_FILE && text_equal(note.owner, "CORE"))
                parse_mappings(note.contents, elf->word_size, notes);
            else if (note.type == NT_AUXV && text_equal(note.owner, "CORE"))
                parse_auxv(note.contents, elf->word_size, notes);
        }
    }
    return NULL;
}

void core_notes_clear(struct core_notes *notes)
{
    free(notes->mappings.items);
    buffer_clear(&notes->paths);
}

static int compare_address_to_mapping(const void *key, const void *item)
{
    const uint64_t address = *(const uint64_t *)key;
    const struct file_mapping *mapping = item;
    return address < mapping->start ? -1 : address >= mapping->end;
}

const struct file_mapping *core_notes_mapping(const struct core_notes *notes, uint64_t address)
{
    if (notes->mappings.count == 0)
        return NULL;
    return bsearch(&address, notes->mappings.items, notes->mappings.count,
                   sizeof *notes->mappings.items, compare_address_to_mapping);
}
