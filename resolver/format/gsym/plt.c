#include "format/gsym/plt.h"

#include "base/fast_search.h"
#include "base/number_map.h"
#include "base/text.h"
#include "format/gsym/elf_link.h"

enum {
    STUB_SIZE = 16,
    SHORT_STUB_SIZE = 8, /* In x86's .plt.got. */
    A64_INSTRUCTION_SIZE = 4,
};

/* Adds the offset of a name for each GOT slot that the dynamic linker fills from a symbol. */
static struct dbgfs_error *name_slots(const struct elf *elf, const struct elf_section *section,
                                      const struct elf_symbols *symbols, struct number_map *slots)
{
    AUTO_BUFFER struct buffer bytes = {0};
    TRY(elf_load(elf, section, &bytes));
    for (struct cursor in = cursor_over_buffer(&bytes, elf->order);
         cursor_left(&in) >= sizeof(Elf64_Rela);) {
        const struct elf_relocation entry = elf_relocation_read(elf, section, &in);
        if (entry.symbol < symbols->count && symbols->items[entry.symbol].name)
            number_map_set(slots, entry.offset, symbols->items[entry.symbol].name);
    }
    return NULL;
}

static void skip_if(struct cursor *in, const char *bytes)
{
    if (cursor_left(in) >= strlen(bytes) && memcmp(in->data + in->at, bytes, strlen(bytes)) == 0)
        cursor_take(in, strlen(bytes));
}

/* "jmp *slot(%rip)", perhaps after "endbr64" and "bnd". These give 0 for other code. */
static uint64_t x86_slot(struct cursor in, uint64_t section_address)
{
    skip_if(&in, "\xf3\x0f\x1e\xfa");
    skip_if(&in, "\xf2");
    const bool is_jump = cursor_u16(&in) == 0x25ff;
    const int32_t distance = (int32_t)cursor_u32(&in);
    return is_jump && !in.failed ? section_address + in.at + (uint64_t)distance : 0;
}

/* "adrp x16, page", then "ldr x17, [x16, offset]". */
static uint64_t a64_slot(struct cursor in, uint64_t section_address)
{
    const uint64_t page = (section_address + in.at) & ~UINT64_C(0xfff);
    const uint32_t adrp = cursor_u32(&in);
    const uint32_t ldr = cursor_u32(&in);
    if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
        return 0;
    const uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    const uint64_t sign = UINT64_C(1) << 20;
    return page + (((pages ^ sign) - sign) << 12) + (uint64_t)(ldr >> 10 & 0xfff) * 8;
}

static struct dbgfs_error *add_stubs(const struct elf *elf, const struct elf_section *section,
                                     const struct number_map *slots, struct plt *plt)
{
    if (!section)
        return NULL;
    AUTO_BUFFER struct buffer code = {0};
    TRY(elf_load(elf, section, &code));
    const bool is_x86 = elf->machine == EM_X86_64;
    const size_t size =
        is_x86 && section->entry_size == SHORT_STUB_SIZE ? SHORT_STUB_SIZE : STUB_SIZE;
    for (size_t at = 0; at + size <= code.count; at += is_x86 ? size : A64_INSTRUCTION_SIZE) {
        struct cursor in = cursor_over_buffer(&code, ORDER_LITTLE);
        cursor_seek(&in, at);
        const uint64_t slot = (is_x86 ? x86_slot : a64_slot)(in, section->address);
        const uint64_t name = slot ? number_map_get(slots, slot) : 0;
        const uint64_t start = section->address + at;
        if (name && name < plt->names.count)
            VECTOR_PUSH(plt, (struct plt_stub){{start, start + size}, (uint32_t)name});
    }
    return NULL;
}

static int compare_stubs(const void *left, const void *right)
{
    return COMPARE(((const struct plt_stub *)left)->range.start,
                   ((const struct plt_stub *)right)->range.start);
}

struct dbgfs_error *plt_read(struct extent program, struct plt *plt)
{
    static const char *const relocations[] = {".rela.dyn", ".rela.plt"};
    static const char *const stubs[] = {".plt", ".plt.sec", ".plt.got"};
    AUTO_ELF struct elf elf = {0};
    TRY(elf_open(program, &elf));
    const struct elf_section *table = elf_find(&elf, ".dynsym");
    if (!table || elf.word_size != 8 || (elf.machine != EM_X86_64 && elf.machine != EM_AARCH64))
        return NULL;
    AUTO_VECTOR struct elf_symbols symbols = {0};
    TRY(elf_symbols_load(&elf, table, &symbols));
    TRY(elf_load(&elf, elf_find(&elf, ".dynstr"), &plt->names));
    VECTOR_PUSH(&plt->names, 0);
    CLEANUP(number_map_clear) struct number_map slots = {0};
    for (size_t i = 0; i < COUNT_OF(relocations); i++)
        TRY(name_slots(&elf, elf_find(&elf, relocations[i]), &symbols, &slots));
    for (size_t i = 0; i < COUNT_OF(stubs); i++)
        TRY(add_stubs(&elf, elf_find(&elf, stubs[i]), &slots, plt));
    VECTOR_SORT(plt, compare_stubs);
    return NULL;
}

void plt_clear(struct plt *plt)
{
    free(plt->items);
    buffer_clear(&plt->names);
    *plt = (struct plt){0};
}

const char *plt_find(const struct plt *plt, uint64_t address)
{
    const size_t after = PARTITION_POINT(i, plt->count, plt->items[i].range.start <= address);
    return after > 0 && address < plt->items[after - 1].range.end
               ? (const char *)plt->names.items + plt->items[after - 1].name
               : NULL;
}
