#include "format/macho.h"

#include "base/text.h"

#include <sys/param.h>

#define THIN_MAGIC_32 UINT32_C(0xfeedface)
#define THIN_MAGIC_64 UINT32_C(0xfeedfacf)
#define UNIVERSAL_MAGIC_32 UINT32_C(0xcafebabe)
#define UNIVERSAL_MAGIC_64 UINT32_C(0xcafebabf)
#define SECTION_HOLDS_CODE UINT32_C(0x80000400) /* Only instructions, or some. */

enum {
    /* Where a universal file counts its slices, a Java class has its version: 45 or more. */
    MAX_SLICES = 44,
    MAX_COMMANDS_SIZE = 64 << 20,
    FILE_TYPE_DSYM = 10,
    COMMAND_SEGMENT_32 = 0x1,
    COMMAND_SYMBOLS = 0x2,
    COMMAND_SEGMENT_64 = 0x19,
    COMMAND_UUID = 0x1b,
    COMMAND_FUNCTION_STARTS = 0x26,
    UUID_SIZE = 16,
    SYMBOL_KIND_MASK = 0xee, /* With the bits that mark a debugger's entry. */
    SYMBOL_IN_SECTION = 0x0e,
};

struct magic {
    enum {
        MAGIC_NONE,
        MAGIC_THIN,
        MAGIC_UNIVERSAL
    } kind;
    enum byte_order order;
    size_t word_size;
    uint32_t slice_count;
};

static struct dbgfs_error *corrupt(const char *what)
{
    return dbgfs_error_new(DBGFS_CORRUPT, "corrupt Mach-O file: %s", what);
}

static struct magic parse_magic(const void *bytes, size_t size)
{
    for (enum byte_order order = ORDER_LITTLE; order <= ORDER_BIG; order++) {
        struct cursor in = cursor_over(bytes, size, order);
        const uint32_t magic = cursor_u32(&in);
        const uint32_t count = cursor_u32(&in);
        if (!in.failed && (magic == THIN_MAGIC_32 || magic == THIN_MAGIC_64))
            return (struct magic){MAGIC_THIN, order, magic == THIN_MAGIC_64 ? 8 : 4, 1};
        if (order == ORDER_BIG && (magic == UNIVERSAL_MAGIC_32 || magic == UNIVERSAL_MAGIC_64) &&
            count > 0 && count <= MAX_SLICES)
            return (struct magic){MAGIC_UNIVERSAL, order, magic == UNIVERSAL_MAGIC_64 ? 8 : 4,
                                  count};
    }
    return (struct magic){.kind = MAGIC_NONE};
}

static struct dbgfs_error *read_magic(struct extent file, struct magic *magic)
{
    uint8_t bytes[MACHO_MAGIC_SIZE];
    const size_t size = MIN(file.size, sizeof bytes);
    TRY(extent_read(file, 0, bytes, size));
    *magic = parse_magic(bytes, size);
    return NULL;
}

bool macho_has_magic(const void *bytes, size_t size)
{
    return parse_magic(bytes, size).kind != MAGIC_NONE;
}

static void read_name(struct cursor *in, char name[static MACHO_NAME_SIZE + 1])
{
    const uint8_t *bytes = cursor_take(in, MACHO_NAME_SIZE);
    if (bytes)
        memcpy(name, bytes, MACHO_NAME_SIZE);
}

static struct dbgfs_error *read_segment(struct macho *macho, struct cursor *in, size_t word)
{
    char name[MACHO_NAME_SIZE + 1] = "";
    read_name(in, name);
    const uint64_t address = cursor_number(in, word);
    if (text_equal(name, "__TEXT"))
        macho->base_address = address;
    cursor_take(in, 2 * word); /* Size in memory, and offset. */
    const bool has_bytes = cursor_number(in, word) > 0;
    cursor_take(in, 8); /* Protections. */
    uint32_t left = cursor_u32(in);
    cursor_take(in, 4); /* Flags. */
    for (; left > 0 && !in->failed; left--) {
        struct macho_section section = {0};
        read_name(in, section.name);
        read_name(in, section.segment);
        section.address = cursor_number(in, word);
        section.size = cursor_number(in, word);
        const uint32_t offset = cursor_u32(in);
        cursor_take(in, 12); /* Alignment and relocations. */
        section.is_code = (cursor_u32(in) & SECTION_HOLDS_CODE) != 0;
        cursor_take(in, 4 + word); /* Reserved. */
        if (has_bytes && offset != 0)
            TRY(extent_slice(macho->file, offset, section.size, &section.bytes));
        VECTOR_PUSH(&macho->sections, section);
    }
    return NULL;
}

static struct dbgfs_error *read_symbol_table(struct macho *macho, struct cursor *in)
{
    const uint32_t offset = cursor_u32(in);
    const uint64_t count = cursor_u32(in);
    const uint32_t names_offset = cursor_u32(in);
    TRY(extent_slice(macho->file, offset, count * (8 + macho->word_size), &macho->symbols));
    return extent_slice(macho->file, names_offset, cursor_u32(in), &macho->symbol_names);
}

static struct dbgfs_error *read_command(struct macho *macho, struct cursor *commands)
{
    const uint32_t type = cursor_u32(commands);
    struct cursor in = cursor_split(commands, (uint64_t)cursor_u32(commands) - 8);
    if (type == COMMAND_SEGMENT_32 || type == COMMAND_SEGMENT_64) {
        TRY(read_segment(macho, &in, type == COMMAND_SEGMENT_64 ? 8 : 4));
    } else if (type == COMMAND_SYMBOLS) {
        TRY(read_symbol_table(macho, &in));
    } else if (type == COMMAND_FUNCTION_STARTS) {
        const uint32_t offset = cursor_u32(&in);
        TRY(extent_slice(macho->file, offset, cursor_u32(&in), &macho->function_starts));
    } else if (type == COMMAND_UUID) {
        const uint8_t *uuid = cursor_take(&in, UUID_SIZE);
        if (uuid)
            macho->uuid = dbgfs_id_from_bytes(uuid, UUID_SIZE);
    }
    return in.failed ? corrupt("a load command is cut short") : NULL;
}

static const char *architecture_name(uint32_t type, uint32_t subtype)
{
    /* A subtype of 0 stands for any other. The top byte of one holds flags. */
    static const struct {
        uint32_t type, subtype;
        const char *name;
    } names[] = {
        {7, 0, "i386"},           {0x1000007, 8, "x86_64h"},
        {0x1000007, 0, "x86_64"}, {12, 9, "armv7"},
        {12, 11, "armv7s"},       {12, 12, "armv7k"},
        {12, 0, "arm"},           {0x100000c, 2, "arm64e"},
        {0x100000c, 0, "arm64"},  {0x200000c, 0, "arm64_32"},
        {18, 0, "ppc"},           {0x1000012, 0, "ppc64"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].type == type &&
            (!names[i].subtype || names[i].subtype == (subtype & 0xffffff)))
            return names[i].name;
    return "unknown";
}

struct dbgfs_error *macho_open(struct extent file, struct macho *macho)
{
    struct magic magic;
    TRY(read_magic(file, &magic));
    if (magic.kind != MAGIC_THIN)
        return dbgfs_error_new(DBGFS_CORRUPT, "not a thin Mach-O file");
    *macho = (struct macho){.file = file, .order = magic.order, .word_size = magic.word_size};

    uint8_t header[24];
    TRY(extent_read(file, 0, header, sizeof header));
    struct cursor in = cursor_over(header, sizeof header, macho->order);
    cursor_take(&in, 4);
    macho->cpu_type = cursor_u32(&in);
    macho->architecture = architecture_name(macho->cpu_type, cursor_u32(&in));
    const uint32_t file_type = cursor_u32(&in);
    const uint32_t command_count = cursor_u32(&in);
    const uint32_t commands_size = cursor_u32(&in);
    if (commands_size > MAX_COMMANDS_SIZE)
        return corrupt("the load commands are too long");

    AUTO_BUFFER struct buffer commands = {0};
    TRY(extent_load(file, sizeof header + macho->word_size, commands_size, &commands));
    in = cursor_over_buffer(&commands, macho->order);
    for (uint32_t i = 0; i < command_count; i++)
        TRY(read_command(macho, &in));

    macho->has_dwarf = macho_find(macho, "__debug_info") != NULL;
    VECTOR_EACH(section, &macho->sections)
        if (section->is_code && section->bytes.size > 0 && file_type != FILE_TYPE_DSYM)
            macho->has_code = true;
    return NULL;
}

void macho_close(struct macho *macho)
{
    free(macho->sections.items);
    *macho = (struct macho){0};
}

static struct dbgfs_error *add_slice(struct macho_slices *slices, struct extent file)
{
    AUTO_MACHO struct macho macho = {0};
    TRY(macho_open(file, &macho));
    VECTOR_PUSH(slices, TAKE(macho));
    return NULL;
}

struct dbgfs_error *macho_slices_open(struct extent file, struct macho_slices *slices)
{
    struct magic magic;
    TRY(read_magic(file, &magic));
    if (magic.kind == MAGIC_NONE)
        return dbgfs_error_new(DBGFS_CORRUPT, "not a Mach-O file");
    if (magic.kind == MAGIC_THIN)
        return add_slice(slices, file);

    const size_t word = magic.word_size;
    AUTO_BUFFER struct buffer table = {0};
    TRY(extent_load(file, MACHO_MAGIC_SIZE, magic.slice_count * (8 + 3 * word), &table));
    for (struct cursor in = cursor_over_buffer(&table, ORDER_BIG); cursor_left(&in) > 0;) {
        cursor_take(&in, 8); /* The processor. */
        const uint64_t offset = cursor_number(&in, word);
        struct extent slice;
        TRY(extent_slice(file, offset, cursor_number(&in, word), &slice));
        cursor_take(&in, word); /* Alignment. */
        TRY(read_magic(slice, &magic));
        if (magic.kind == MAGIC_THIN)
            TRY(add_slice(slices, slice));
    }
    return NULL;
}

void macho_slices_close(struct macho_slices *slices)
{
    VECTOR_EACH(slice, slices)
        macho_close(slice);
    free(slices->items);
    *slices = (struct macho_slices){0};
}

const struct macho_section *macho_find(const struct macho *macho, const char *name)
{
    VECTOR_EACH(section, &macho->sections)
        if (section->bytes.size > 0 && strncmp(section->name, name, MACHO_NAME_SIZE) == 0)
            return section;
    return NULL;
}

struct dbgfs_error *macho_symbols_load(const struct macho *macho, struct macho_symbols *symbols)
{
    AUTO_BUFFER struct buffer table = {0};
    TRY(extent_load(macho->symbols, 0, macho->symbols.size, &table));
    TRY(extent_load(macho->symbol_names, 0, macho->symbol_names.size, &symbols->names));
    buffer_append(&symbols->names, "", 1);
    for (struct cursor in = cursor_over_buffer(&table, macho->order); cursor_left(&in) > 0;) {
        const uint32_t name_offset = cursor_u32(&in);
        const uint8_t type = cursor_u8(&in);
        const size_t section = cursor_u8(&in) - (size_t)1;
        cursor_take(&in, 2); /* Description. */
        const uint64_t address = cursor_number(&in, macho->word_size);
        if ((type & SYMBOL_KIND_MASK) != SYMBOL_IN_SECTION)
            continue;
        if (section >= macho->sections.count || name_offset >= symbols->names.count)
            return corrupt("a symbol has a bad section or name");
        const char *name = (const char *)symbols->names.items + name_offset;
        VECTOR_PUSH(symbols, (struct macho_symbol){
                                 .name = name + (*name == '_'),
                                 .address = address,
                                 .section = &macho->sections.items[section],
                             });
    }
    return NULL;
}

void macho_symbols_clear(struct macho_symbols *symbols)
{
    free(symbols->items);
    buffer_clear(&symbols->names);
    *symbols = (struct macho_symbols){0};
}
