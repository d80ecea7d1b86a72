#include "format/split/relocation.h"

#include <stddef.h>

static int by_offset(const void *a, const void *b)
{
    return COMPARE(((const struct relocation *)a)->offset, ((const struct relocation *)b)->offset);
}

static uint32_t read_symbol_number(const struct elf *elf, struct cursor *in)
{
    if (elf->word_size == 4)
        return ELF32_R_SYM(cursor_u32(in));
    const uint64_t info = cursor_u64(in);
    /* MIPS stores the symbol first in either byte order. */
    return (uint32_t)(elf->machine == EM_MIPS && elf->order == ORDER_LITTLE ? info
                                                                            : ELF64_R_SYM(info));
}

static const struct elf_section *find_table(const struct elf *elf,
                                            const struct elf_section *section)
{
    VECTOR_EACH(table, &elf->sections)
        if ((table->type == SHT_RELA || table->type == SHT_REL) &&
            table->info == section - elf->sections.items)
            return table;
    return NULL;
}

struct dbgfs_error *relocations_read(const struct elf *elf, const struct elf_section *section,
                                     struct relocations *relocations)
{
    const struct elf_section *table =
        section && elf->type == ET_REL ? find_table(elf, section) : NULL;
    if (!table)
        return NULL;
    AUTO_BUFFER struct buffer bytes = {0};
    TRY(elf_load(elf, table, &bytes));
    struct cursor in = cursor_over_buffer(&bytes, elf->order);
    while (cursor_left(&in) > 0) {
        struct relocation relocation = {.offset = cursor_number(&in, elf->word_size)};
        relocation.symbol = read_symbol_number(elf, &in);
        if (table->type == SHT_RELA) {
            relocation.addend_offset = in.at;
            relocation.addend = cursor_number(&in, elf->word_size);
        }
        VECTOR_PUSH(relocations, relocation);
    }
    relocations->table = (size_t)(table - elf->sections.items);
    VECTOR_SORT(relocations, by_offset);
    if (in.failed || table->link >= elf->sections.count)
        return dbgfs_error_new(DBGFS_CORRUPT, "corrupt relocations in %s", table->name);
    return NULL;
}

static struct dbgfs_error *symbol_value(const struct elf *elf, const struct elf_section *symbols,
                                        uint64_t symbol, uint64_t *value)
{
    const uint64_t offset = elf->word_size == 8
                                ? symbol * sizeof(Elf64_Sym) + offsetof(Elf64_Sym, st_value)
                                : symbol * sizeof(Elf32_Sym) + offsetof(Elf32_Sym, st_value);
    struct extent table;
    uint8_t bytes[sizeof(uint64_t)];
    TRY(extent_slice(elf->file, symbols->offset, symbols->size, &table));
    TRY(extent_read(table, offset, bytes, elf->word_size));
    struct cursor in = cursor_over(bytes, elf->word_size, elf->order);
    *value = cursor_number(&in, elf->word_size);
    return NULL;
}

struct dbgfs_error *relocations_apply(const struct elf *elf, const struct relocations *relocations,
                                      struct offset_field *field, uint64_t *number)
{
    const struct relocation key = {.offset = field->offset};
    const struct relocation *found =
        relocations->count > 0
            ? bsearch(&key, relocations->items, relocations->count, sizeof key, by_offset)
            : NULL;
    if (!found)
        return NULL;
    /* Every machine relocates an offset as symbol plus addend, so the type does not matter. */
    if (found->addend_offset > 0) {
        *number = found->addend;
        *field = (struct offset_field){relocations->table, found->addend_offset, elf->word_size, 0};
    }
    const struct elf_section *sections = elf->sections.items;
    TRY(symbol_value(elf, &sections[sections[relocations->table].link], found->symbol,
                     &field->base));
    *number += field->base;
    return NULL;
}
