#include "format/gsym/image.h"

#include "base/text.h"
#include "format/macho.h"

enum {
    CPU_ARM = 12
};

/* Symbols have no size. Without these, each would go on over the stripped functions after it. */
static struct dbgfs_error *load_function_starts(const struct macho *macho, struct image *image)
{
    AUTO_BUFFER struct buffer steps = {0};
    TRY(extent_load(macho->function_starts, 0, macho->function_starts.size, &steps));
    struct cursor in = cursor_over_buffer(&steps, macho->order);
    const uint64_t thumb_bit = macho->cpu_type == CPU_ARM;
    for (uint64_t step, address = macho->base_address; (step = cursor_uleb(&in)) && !in.failed;) {
        address += step;
        VECTOR_PUSH(&image->symbols,
                    (struct image_symbol){.name = "", .address = address & ~thumb_bit});
    }
    return NULL;
}

static struct dbgfs_error *load_symbols(const struct macho *macho, struct image *image)
{
    AUTO_MACHO_SYMBOLS struct macho_symbols symbols = {0};
    TRY(macho_symbols_load(macho, &symbols));
    VECTOR_EACH(symbol, &symbols)
        if (symbol->section->is_code && *symbol->name)
            VECTOR_PUSH(&image->symbols,
                        (struct image_symbol){.name = symbol->name, .address = symbol->address});
    image->symbol_names = TAKE(symbols.names);
    return NULL;
}

static struct dbgfs_error *load_dwarf(const struct macho *macho, struct dwarf_sections *dwarf)
{
    dwarf->order = macho->order;
    for (enum dwarf_section kind = 0; kind < DWARF_SECTION_COUNT; kind++) {
        AUTO_FREE char *name = text_format("__%s", dwarf_section_name(kind, false) + 1);
        const struct macho_section *section = macho_find(macho, name);
        if (!section || !(IMAGE_SECTIONS & DWARF_BIT(kind)))
            continue;
        struct buffer *bytes = &dwarf->bytes[kind];
        VECTOR_RESERVE(bytes, section->bytes.size + 1);
        TRY(extent_load(section->bytes, 0, section->bytes.size, bytes));
        bytes->items[bytes->count] = '\0';
    }
    return NULL;
}

struct dbgfs_error *image_load_macho(const struct gsym_inputs *inputs, struct image *image)
{
    AUTO_MACHO struct macho macho = {0};
    TRY(macho_open(inputs->debug, &macho));
    image->id = macho.uuid;
    image->base_address = macho.base_address;
    VECTOR_EACH(section, &macho.sections)
        if (section->is_code)
            VECTOR_PUSH(&image->code,
                        (struct address_range){section->address, section->address + section->size});
    if (!macho.has_dwarf)
        TRY(load_function_starts(&macho, image));
    TRY(load_symbols(&macho, image));
    return load_dwarf(&macho, &image->dwarf);
}
