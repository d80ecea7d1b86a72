#include "format/core/core.h"

#include "format/core/dynamic.h"
#include "format/core/image.h"

#include <sys/param.h>

struct comparison {
    struct extent file;
    uint64_t offset;
    enum page_match *match;
};

static struct dbgfs_error *compare_piece(void *context, const void *bytes, size_t size)
{
    struct comparison *comparison = context;
    AUTO_BUFFER struct buffer own = {0};
    TRY(extent_load(comparison->file, comparison->offset, size, &own));
    comparison->offset += size;
    if (*comparison->match != PAGES_DIFFER)
        *comparison->match = memcmp(own.items, bytes, size) == 0 ? PAGES_MATCH : PAGES_DIFFER;
    return NULL;
}

/* Compares whatever the core holds of the `size` bytes at `address`. */
static struct dbgfs_error *compare_range(const struct core_memory *memory, uint64_t address,
                                         uint64_t size, struct comparison start)
{
    for (uint64_t done = 0; done < size && *start.match != PAGES_DIFFER;) {
        const struct elf_segment *segment = core_memory_from(memory, address + done);
        if (!segment || (done = MAX(segment->address, address + done) - address) >= size)
            break;
        struct comparison comparison = start;
        comparison.offset += done;
        TRY(extent_pour(core_memory_at(memory, address + done, size - done), compare_piece,
                        &comparison));
        const uint64_t next = segment->address + segment->memory_size - address;
        done = next > done ? next : size;
    }
    return NULL;
}

struct dbgfs_error *core_match_pages(const struct elf *core, const struct core_module *module,
                                     const struct elf *candidate, enum page_match *match)
{
    *match = PAGES_DIFFER;
    const struct elf_segment *first = segment_of_type(candidate, PT_LOAD);
    const struct elf_segment *dynamic = segment_of_type(candidate, PT_DYNAMIC);
    if (!first || !elf_same_machine(candidate, core))
        return NULL;
    const uint64_t bias = module->address - (first->address - first->offset);
    if (module->dynamic && (!dynamic || bias + dynamic->address != module->dynamic))
        return NULL;

    AUTO_DYNAMIC struct dynamic entries = {0};
    TRY(dynamic_read(candidate, &entries));
    CLEANUP(core_memory_close) struct core_memory memory;
    core_memory_open(core, &memory);
    *match = PAGES_NOT_DUMPED;
    struct comparison comparison = {.file = candidate->file, .match = match};
    TRY(compare_range(&memory, module->address, candidate->headers_end, comparison));
    VECTOR_EACH(segment, &candidate->segments) {
        /* With text relocations, the dynamic linker writes to read-only segments too. */
        if (segment->type != PT_LOAD || segment->flags & PF_W || entries.has_text_relocations)
            continue;
        comparison.offset = segment->offset;
        TRY(compare_range(&memory, bias + segment->address, segment->file_size, comparison));
    }
    return NULL;
}
