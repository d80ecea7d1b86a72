#include "format/gsym/image.h"

#include "base/fast_search.h"
#include "format/macho.h"

#include <sys/param.h>

static int compare_ranges(const void *left, const void *right)
{
    const struct address_range *a = left;
    const struct address_range *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->end, b->end);
}

struct dbgfs_error *image_load(const struct gsym_inputs *inputs, struct image *image)
{
    uint8_t magic[MACHO_MAGIC_SIZE];
    const size_t size = MIN(inputs->debug.size, sizeof magic);
    TRY(extent_read(inputs->debug, 0, magic, size));
    TRY(macho_has_magic(magic, size) ? image_load_macho(inputs, image)
                                     : image_load_elf(inputs, image));
    VECTOR_SORT(&image->code, compare_ranges);
    return NULL;
}

void image_clear(struct image *image)
{
    free(image->code.items);
    free(image->symbols.items);
    buffer_clear(&image->symbol_names);
    dwarf_sections_clear(&image->dwarf);
    *image = (struct image){0};
}

uint64_t image_code_end(const struct image *image, uint64_t address)
{
    const struct address_range *code = image->code.items;
    const size_t after = PARTITION_POINT(i, image->code.count, code[i].start <= address);
    return after > 0 && address < code[after - 1].end ? code[after - 1].end : 0;
}
