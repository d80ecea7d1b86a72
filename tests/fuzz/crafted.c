#include "crafted.h"

#include <zstd.h>

static void start(struct crafted *crafted)
{
    if (crafted->sections.count > 0)
        return;
    buffer_append(&crafted->names, "", 1);
    VECTOR_PUSH(&crafted->sections, (Elf64_Shdr){0});
    VECTOR_PUSH(&crafted->sections, (Elf64_Shdr){.sh_type = SHT_STRTAB});
}

Elf64_Shdr *crafted_add(struct crafted *crafted, const char *name, const void *bytes, size_t size)
{
    start(crafted);
    const Elf64_Shdr section = {.sh_name = (uint32_t)crafted->names.count,
                                .sh_type = SHT_PROGBITS,
                                .sh_offset = sizeof crafted->header + crafted->body.count,
                                .sh_size = size};
    VECTOR_PUSH(&crafted->sections, section);
    buffer_append(&crafted->names, name, strlen(name) + 1);
    buffer_append(&crafted->body, bytes, size);
    return &crafted->sections.items[crafted->sections.count - 1];
}

Elf64_Shdr *crafted_add_compressed(struct crafted *crafted, const char *name, const void *bytes,
                                   size_t size)
{
    const Elf64_Chdr header = {.ch_type = 2, .ch_size = size};
    AUTO_BUFFER struct buffer stored = {0};
    buffer_append(&stored, &header, sizeof header);
    VECTOR_RESERVE(&stored, ZSTD_compressBound(size));
    stored.count +=
        ZSTD_compress(stored.items + stored.count, ZSTD_compressBound(size), bytes, size, 1);
    Elf64_Shdr *section = crafted_add(crafted, name, stored.items, stored.count);
    section->sh_flags = SHF_COMPRESSED;
    return section;
}

static void lay_out(struct crafted *crafted, struct buffer *file)
{
    Elf64_Ehdr *header = &crafted->header;
    memcpy(header->e_ident, ELFMAG, SELFMAG);
    header->e_ident[EI_CLASS] = ELFCLASS64;
    header->e_ident[EI_DATA] = BYTE_ORDER == BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB;
    header->e_shstrndx = CRAFTED_NAMES;
    header->e_phentsize = sizeof(Elf64_Phdr);
    header->e_shentsize = sizeof(Elf64_Shdr);
    header->e_phnum = (uint16_t)crafted->segments.count;
    header->e_shnum = (uint16_t)crafted->sections.count;
    const size_t names = sizeof *header + crafted->body.count;
    header->e_phoff = names + crafted->names.count;
    if (header->e_shnum > 0) {
        header->e_shoff = header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr);
        crafted->sections.items[CRAFTED_NAMES].sh_offset = names;
        crafted->sections.items[CRAFTED_NAMES].sh_size = crafted->names.count;
    }
    buffer_append(file, header, sizeof *header);
    buffer_append(file, crafted->body.items, crafted->body.count);
    buffer_append(file, crafted->names.items, crafted->names.count);
    buffer_append(file, crafted->segments.items, header->e_phnum * sizeof(Elf64_Phdr));
    buffer_append(file, crafted->sections.items, header->e_shnum * sizeof(Elf64_Shdr));
}

static struct dbgfs_error *read_counting(struct reader *reader, uint64_t offset, void *bytes,
                                         size_t size)
{
    struct crafted *crafted = (struct crafted *)reader;
    crafted->bytes_read += size;
    memcpy(bytes, crafted->file.items + offset, size);
    return NULL;
}

struct dbgfs_error *crafted_open(struct crafted *crafted)
{
    lay_out(crafted, &crafted->file);
    crafted->reader.read = read_counting;
    return elf_open((struct extent){-1, 0, crafted->file.count, &crafted->reader}, &crafted->elf);
}

void crafted_clear(struct crafted *crafted)
{
    free(crafted->sections.items);
    free(crafted->segments.items);
    buffer_clear(&crafted->names);
    buffer_clear(&crafted->body);
    buffer_clear(&crafted->file);
    elf_close(&crafted->elf);
}
