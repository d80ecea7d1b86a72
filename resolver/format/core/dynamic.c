#include "format/core/dynamic.h"

#include <limits.h>
#include <sys/param.h>

enum {
    MAX_DYNAMIC_SIZE = 256 << 10,
    MAX_SEARCH_PATH_SIZE = 1 << 20, /* Bazel and Nix write a directory for each library. */
};

const struct elf_segment *segment_of_type(const struct elf *elf, uint32_t type)
{
    VECTOR_EACH(segment, &elf->segments)
        if (segment->type == type)
            return segment;
    return NULL;
}

static struct dbgfs_error *read_string(const struct elf *elf, uint64_t address, size_t limit,
                                       char **text)
{
    VECTOR_EACH(segment, &elf->segments) {
        const uint64_t skipped = address - segment->address;
        if (segment->type != PT_LOAD || skipped >= segment->file_size)
            continue;
        AUTO_BUFFER struct buffer bytes = {0};
        TRY(extent_load(elf->file, segment->offset + skipped,
                        MIN(segment->file_size - skipped, limit), &bytes));
        if (!memchr(bytes.items, '\0', bytes.count))
            break;
        *text = text_copy((const char *)bytes.items);
        return NULL;
    }
    return dbgfs_error_new(DBGFS_CORRUPT, "corrupt ELF file: bad name in the dynamic section");
}

/* The value of the last entry with this tag, or 0. */
static uint64_t value_of(struct cursor in, size_t word, uint64_t wanted)
{
    uint64_t found = 0;
    for (uint64_t tag; (tag = cursor_number(&in, word)) != DT_NULL;) {
        const uint64_t value = cursor_number(&in, word);
        found = tag == wanted ? value : found;
    }
    return found;
}

struct dbgfs_error *dynamic_read(const struct elf *elf, struct dynamic *dynamic)
{
    const struct elf_segment *interpreter = segment_of_type(elf, PT_INTERP);
    if (interpreter && interpreter->file_size > 0)
        TRY(read_string(elf, interpreter->address, PATH_MAX, &dynamic->interpreter));
    const struct elf_segment *segment = segment_of_type(elf, PT_DYNAMIC);
    if (!segment)
        return NULL;
    AUTO_BUFFER struct buffer bytes = {0};
    TRY(extent_load(elf->file, segment->offset, MIN(segment->file_size, MAX_DYNAMIC_SIZE), &bytes));
    struct cursor in = cursor_over_buffer(&bytes, elf->order);
    const size_t word = elf->word_size;
    const uint64_t strings = value_of(in, word, DT_STRTAB);
    dynamic->has_text_relocations = value_of(in, word, DT_FLAGS) & DF_TEXTREL;
    dynamic->shuns_default_directories = value_of(in, word, DT_FLAGS_1) & DF_1_NODEFLIB;

    for (uint64_t tag; (tag = cursor_number(&in, word)) != DT_NULL;) {
        const uint64_t address = strings + cursor_number(&in, word);
        char *needed = NULL;
        if (tag == DT_NEEDED)
            TRY(read_string(elf, address, PATH_MAX, &needed));
        else if (tag == DT_SONAME && !dynamic->soname)
            TRY(read_string(elf, address, PATH_MAX, &dynamic->soname));
        else if (tag == DT_RPATH && !dynamic->rpath)
            TRY(read_string(elf, address, MAX_SEARCH_PATH_SIZE, &dynamic->rpath));
        else if (tag == DT_RUNPATH && !dynamic->runpath)
            TRY(read_string(elf, address, MAX_SEARCH_PATH_SIZE, &dynamic->runpath));
        dynamic->has_text_relocations |= tag == DT_TEXTREL;
        if (needed)
            VECTOR_PUSH(&dynamic->needed, needed);
    }
    return NULL;
}

void dynamic_clear(struct dynamic *dynamic)
{
    free(dynamic->interpreter);
    free(dynamic->soname);
    free(dynamic->rpath);
    free(dynamic->runpath);
    texts_clear(&dynamic->needed);
}
