#include "format/gsym/image.h"

#include "base/text.h"
#include "format/elf_note.h"
#include "format/gsym/elf_link.h"

static bool names_code(const struct elf *elf, const struct elf_symbol *symbol, const char *name)
{
    const bool is_function = symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC;
    /* "$x" and its like mark the instruction set, and ".L" the assembler's own labels. */
    const bool is_label = symbol->type == STT_NOTYPE && *name != '$' && !text_after(name, ".L");
    return (is_function || is_label || symbol->type == STT_OBJECT) && *name && symbol->section &&
           elf_section_is_code(&elf->sections.items[symbol->section]);
}

static struct dbgfs_error *load_symbols(const struct elf *elf, const struct elf_section *table,
                                        struct image *image)
{
    if (table->link >= elf->sections.count)
        return dbgfs_error_new(DBGFS_CORRUPT, "corrupt ELF file: the symbols have no names");
    struct buffer *names = &image->symbol_names;
    TRY(elf_load(elf, &elf->sections.items[table->link], names));
    buffer_append(names, "", 1);
    AUTO_VECTOR struct elf_symbols symbols = {0};
    TRY(elf_symbols_load(elf, table, &symbols));

    const char *file = NULL;
    VECTOR_EACH(symbol, &symbols) {
        if (symbol->name >= names->count)
            return dbgfs_error_new(DBGFS_CORRUPT, "corrupt ELF file: a symbol has a bad name");
        const char *name = (const char *)names->items + symbol->name;
        if (symbol->type == STT_FILE)
            file = *name ? name : NULL;
        const bool has_thumb_bit = elf->machine == EM_ARM && symbol->type != STT_NOTYPE;
        if (names_code(elf, symbol, name))
            VECTOR_PUSH(&image->symbols, (struct image_symbol){
                                             .name = name,
                                             .file = symbol->is_local ? file : NULL,
                                             .address = symbol->address & ~(uint64_t)has_thumb_bit,
                                             .size = symbol->size,
                                         });
    }
    return NULL;
}

struct dbgfs_error *image_load_elf(const struct gsym_inputs *inputs, struct image *image)
{
    AUTO_ELF struct elf elf = {0};
    TRY(elf_open(inputs->debug, &elf));
    elf_place_sections(&elf);
    TRY(elf_build_id(&elf, &image->id));
    VECTOR_EACH(segment, &elf.segments) {
        if (segment->type == PT_LOAD) {
            image->base_address = segment->address;
            break;
        }
    }
    VECTOR_EACH(section, &elf.sections)
        if (elf_section_is_code(section) && section->size > 0)
            VECTOR_PUSH(&image->code,
                        (struct address_range){section->address, section->address + section->size});
    const struct elf_section *table = elf_find(&elf, ".symtab");
    if (table || (table = elf_find(&elf, ".dynsym")))
        TRY(load_symbols(&elf, table, image));
    TRY(dwarf_sections_load(&elf, false, IMAGE_SECTIONS, &image->dwarf));
    return elf_relocate_dwarf(&elf, &image->dwarf);
}
