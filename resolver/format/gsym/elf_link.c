#include "format/gsym/elf_link.h"

#include "base/text.h"

struct relocation_kind {
    uint16_t machine;
    uint32_t type;
    uint8_t size;
};

/* Those that addresses, offsets and line programs use. Others are for variables' locations. */
static const struct relocation_kind relocation_kinds[] = {
    {EM_X86_64, R_X86_64_32, 4},
    {EM_X86_64, R_X86_64_64, 8},
    {EM_AARCH64, R_AARCH64_ABS32, 4},
    {EM_AARCH64, R_AARCH64_ABS64, 8},
    {EM_386, R_386_32, 4},
    {EM_ARM, R_ARM_ABS32, 4},
    {EM_PPC, R_PPC_ADDR32, 4},
    {EM_PPC64, R_PPC64_ADDR32, 4},
    {EM_PPC64, R_PPC64_ADDR64, 8},
    {EM_S390, R_390_32, 4},
    {EM_S390, R_390_64, 8},
};

void elf_place_sections(struct elf *elf)
{
    if (elf->type != ET_REL)
        return;
    uint64_t next = 0;
    for (int is_text = 1; is_text >= 0; is_text--) {
        VECTOR_EACH(section, &elf->sections) {
            if (elf_section_is_code(section) && text_equal(section->name, ".text") == is_text) {
                section->address = align_up(next, section->alignment);
                next = section->address + section->size;
            }
        }
    }
}

static struct elf_symbol read_symbol(const struct elf *elf, struct cursor *in,
                                     struct cursor *large_indexes)
{
    struct elf_symbol symbol = {.name = cursor_u32(in)};
    if (elf->word_size == 4) {
        symbol.address = cursor_u32(in);
        symbol.size = cursor_u32(in);
    }
    const uint8_t info = cursor_u8(in);
    symbol.type = ELF64_ST_TYPE(info);
    symbol.is_local = ELF64_ST_BIND(info) == STB_LOCAL;
    cursor_take(in, 1); /* Visibility. */
    const uint16_t index = cursor_u16(in);
    if (elf->word_size == 8) {
        symbol.address = cursor_u64(in);
        symbol.size = cursor_u64(in);
    }
    const uint32_t large_index = cursor_u32(large_indexes);
    symbol.section = index == SHN_XINDEX ? large_index : index < SHN_LORESERVE ? index : 0;
    if (symbol.section >= elf->sections.count)
        symbol.section = 0;
    if (elf->type == ET_REL)
        symbol.address += elf->sections.items[symbol.section].address;
    return symbol;
}

struct dbgfs_error *elf_symbols_load(const struct elf *elf, const struct elf_section *table,
                                     struct elf_symbols *symbols)
{
    AUTO_BUFFER struct buffer bytes = {0};
    AUTO_BUFFER struct buffer index_bytes = {0};
    TRY(elf_load(elf, table, &bytes));
    TRY(elf_load(elf, elf_find(elf, ".symtab_shndx"), &index_bytes));
    struct cursor in = cursor_over_buffer(&bytes, elf->order);
    struct cursor large_indexes = cursor_over_buffer(&index_bytes, elf->order);
    while (cursor_left(&in) > 0)
        VECTOR_PUSH(symbols, read_symbol(elf, &in, &large_indexes));
    return in.failed ? dbgfs_error_new(DBGFS_CORRUPT, "corrupt ELF file: a symbol is cut short")
                     : NULL;
}

struct elf_relocation elf_relocation_read(const struct elf *elf, const struct elf_section *table,
                                          struct cursor *in)
{
    const size_t word = elf->word_size;
    struct elf_relocation relocation = {.offset = cursor_number(in, word)};
    const uint64_t info = cursor_number(in, word);
    relocation.symbol = word == 8 ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
    relocation.type = word == 8 ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info);
    if (table->type == SHT_RELA)
        relocation.addend = cursor_number(in, word);
    return relocation;
}

static const struct relocation_kind *find_kind(uint16_t machine, const uint64_t *type)
{
    for (size_t i = 0; i < COUNT_OF(relocation_kinds); i++)
        if (relocation_kinds[i].machine == machine && (!type || relocation_kinds[i].type == *type))
            return &relocation_kinds[i];
    return NULL;
}

static struct dbgfs_error *relocate(const struct elf *elf, const struct elf_section *table,
                                    const struct elf_symbols *symbols, struct buffer *target)
{
    if (!find_kind(elf->machine, NULL))
        return dbgfs_error_new(DBGFS_CORRUPT, "cannot relocate for ELF machine %u; link it first",
                               elf->machine);
    AUTO_BUFFER struct buffer bytes = {0};
    TRY(elf_load(elf, table, &bytes));
    for (struct cursor in = cursor_over_buffer(&bytes, elf->order); cursor_left(&in) > 0;) {
        const struct elf_relocation entry = elf_relocation_read(elf, table, &in);
        const struct relocation_kind *kind = find_kind(elf->machine, &entry.type);
        if (!kind)
            continue;
        struct cursor place = cursor_over_buffer(target, elf->order);
        cursor_seek(&place, entry.offset);
        const uint64_t stored = cursor_number(&place, kind->size);
        if (in.failed || place.failed || entry.symbol >= symbols->count)
            return dbgfs_error_new(DBGFS_CORRUPT, "corrupt ELF file: bad relocation in %s",
                                   table->name);
        const uint64_t addend = table->type == SHT_RELA ? entry.addend : stored;
        number_store(target->items + entry.offset, symbols->items[entry.symbol].address + addend,
                     kind->size, elf->order);
    }
    return NULL;
}

/* Where each DWARF section starts, now that all those of one name are joined. */
static struct dbgfs_error *find_joined_offsets(const struct elf *elf, uint64_t *offsets)
{
    uint64_t sizes[DWARF_SECTION_COUNT] = {0};
    for (size_t i = 0; i < elf->sections.count; i++) {
        const enum dwarf_section kind = dwarf_section_named(elf->sections.items[i].name, false);
        if (kind == DWARF_SECTION_COUNT)
            continue;
        struct elf_contents contents;
        TRY(elf_contents(elf, &elf->sections.items[i], &contents));
        offsets[i] = sizes[kind];
        sizes[kind] += contents.size;
    }
    return NULL;
}

struct dbgfs_error *elf_relocate_dwarf(const struct elf *elf, struct dwarf_sections *dwarf)
{
    if (elf->type != ET_REL)
        return NULL;
    AUTO_FREE uint64_t *offsets = memory_zeroed(elf->sections.count, sizeof *offsets);
    TRY(find_joined_offsets(elf, offsets));
    AUTO_VECTOR struct elf_symbols symbols = {0};
    TRY(elf_symbols_load(elf, elf_find(elf, ".symtab"), &symbols));
    VECTOR_EACH(symbol, &symbols)
        symbol->address += offsets[symbol->section];

    VECTOR_EACH(table, &elf->sections) {
        if ((table->type != SHT_RELA && table->type != SHT_REL) ||
            table->info >= elf->sections.count)
            continue;
        const enum dwarf_section kind =
            dwarf_section_named(elf->sections.items[table->info].name, false);
        const uint64_t start = offsets[table->info];
        if (kind == DWARF_SECTION_COUNT || start >= dwarf->bytes[kind].count)
            continue;
        struct buffer rest = {.items = dwarf->bytes[kind].items + start,
                              .count = dwarf->bytes[kind].count - start};
        TRY(relocate(elf, table, &symbols, &rest));
    }
    return NULL;
}
