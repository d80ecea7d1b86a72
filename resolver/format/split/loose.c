#include "format/split/loose.h"

#include "format/split/macro.h"

struct dbgfs_error *loose_load(const struct elf *elf, struct dwarf_sections *sections)
{
    sections->order = elf->order;
    sections->is_dwo = true;
    for (size_t i = 0; i < DWARF_SECTION_COUNT; i++)
        sections->bytes[i].count = 0;
    TRY(elf_check_inflation(elf));
    VECTOR_EACH(section, &elf->sections) {
        const enum dwarf_section kind = dwarf_section_named(section->name, true);
        if (kind == DWARF_SECTION_COUNT || !elf_section_has_bytes(section))
            continue;
        struct buffer *bytes = &sections->bytes[kind];
        struct elf_contents contents;
        TRY(elf_contents(elf, section, &contents));
        if (bytes->count + contents.size > UINT32_MAX)
            return dbgfs_error_new(DBGFS_LIMIT, "%s is past 4 GiB", section->name);
        VECTOR_RESERVE(bytes, section->size + 1);
        TRY(elf_load(elf, section, bytes));
        VECTOR_RESERVE(bytes, 1);
        bytes->items[bytes->count] = '\0';
    }
    macros_mend(sections);
    return NULL;
}

void loose_move(struct dwarf_sections *sections, struct elf_output *output)
{
    for (enum dwarf_section section = 0; section < DWARF_SECTION_COUNT; section++)
        if (sections->bytes[section].count > 0)
            elf_output_set(output, dwarf_section_name(section, true), &sections->bytes[section]);
}
