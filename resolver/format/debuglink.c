#include "format/debuglink.h"

#include "base/text.h"

#include <limits.h>

#define SECTION_NAME ".gnu_debuglink"
#define CRC_POLYNOMIAL UINT32_C(0xedb88320)

struct dbgfs_error *debuglink_read(const struct elf *elf, char **name, uint32_t *crc)
{
    *name = NULL;
    const struct elf_section *section = elf_find(elf, SECTION_NAME);
    if (!section || section->size > PATH_MAX)
        return NULL;
    AUTO_BUFFER struct buffer bytes = {0};
    TRY(extent_load(elf->file, section->offset, section->size, &bytes));
    struct cursor in = cursor_over_buffer(&bytes, elf->order);
    const char *text = cursor_string(&in);
    cursor_seek(&in, align_up(in.at, 4));
    *crc = cursor_u32(&in);
    if (!in.failed && *text)
        *name = text_copy(text);
    return NULL;
}

bool debuglink_leads_astray(const struct elf *elf)
{
    const struct elf_section *section = elf_find(elf, SECTION_NAME);
    AUTO_FREE char *name = NULL;
    /* gdb reads one of any size, and the ready form has it inflated. */
    if (section && (elf_section_is_compressed(section) ||
                    dbgfs_failed(debuglink_read(elf, &name, &(uint32_t){0})) || !name))
        return true;
    return name &&
           (strchr(name, '/') || text_equal(name, "debuginfo") || text_equal(name, "executable"));
}

struct dbgfs_error *debuglink_forge_crc(int fd, uint32_t wanted)
{
    struct extent file;
    uint32_t actual = 0;
    TRY(extent_of_file(fd, &file));
    TRY(extent_crc32(file, &actual));
    /* Four bytes are XORed into the register, which then takes 32 steps. Take them backwards. */
    uint32_t state = ~wanted;
    for (int step = 0; step < 32; step++)
        state = state >> 31 ? (state ^ CRC_POLYNOMIAL) << 1 | 1 : state << 1;
    const uint32_t tail = htole32(state ^ ~actual);
    return file_write(fd, file.size, &tail, sizeof tail);
}
