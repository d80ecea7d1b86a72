#include "format/elf_write.h"

#include "base/parallel.h"
#include "base/text.h"

#include <sys/param.h>

enum {
    MAX_ALIGNMENT = 4096 /* Of file offsets; sections that move are not loaded. */
};

static void add_null_section(struct elf_output *output)
{
    VECTOR_PUSH(&output->sections, (struct elf_output_section){.header.name = ""});
}

struct dbgfs_error *elf_output_copy(const struct elf *model, struct elf_output *output)
{
    *output = (struct elf_output){.model = model, .is_copy = true};
    TRY(elf_check_inflation(model));
    VECTOR_EACH(section, &model->sections) {
        struct elf_output_section copy = {.header = *section};
        if (elf_section_has_bytes(section)) {
            struct elf_contents contents;
            TRY(elf_contents(model, section, &contents));
            copy.original = section;
            copy.header.size = contents.size;
            copy.header.alignment = contents.alignment;
            copy.header.flags &= ~(uint64_t)SHF_COMPRESSED;
        }
        VECTOR_PUSH(&output->sections, copy);
    }
    if (output->sections.count == 0)
        add_null_section(output);
    return NULL;
}

void elf_output_blank(const struct elf *model, struct elf_output *output)
{
    *output = (struct elf_output){.model = model};
    add_null_section(output);
}

void elf_output_clear(struct elf_output *output)
{
    VECTOR_EACH(section, &output->sections)
        buffer_clear(&section->bytes);
    free(output->sections.items);
    *output = (struct elf_output){0};
}

size_t elf_output_add(struct elf_output *output, const char *name, uint64_t size)
{
    const struct elf_section header = {
        .name = name, .type = SHT_PROGBITS, .size = size, .alignment = 1};
    VECTOR_PUSH(&output->sections, (struct elf_output_section){.header = header});
    return output->sections.count - 1;
}

static bool takes_room(const struct elf_section *header)
{
    return header->type != SHT_NULL && header->type != SHT_NOBITS;
}

static void set_contents(struct elf_output_section *section, struct buffer *bytes)
{
    buffer_clear(&section->bytes);
    section->original = NULL;
    section->header.size = bytes->count;
    section->bytes = TAKE(*bytes);
}

void elf_output_set(struct elf_output *output, const char *name, struct buffer *bytes)
{
    VECTOR_EACH(section, &output->sections) {
        if (takes_room(&section->header) && text_equal(section->header.name, name)) {
            set_contents(section, bytes);
            return;
        }
    }
    const size_t index = elf_output_add(output, name, 0);
    set_contents(&output->sections.items[index], bytes);
}

void elf_output_remove(struct elf_output *output, const char *name)
{
    VECTOR_EACH(section, &output->sections) {
        if (text_equal(section->header.name, name)) {
            set_contents(section, &(struct buffer){0});
            /* Not SHT_NULL: symbols and relocations may still name the section. */
            section->header =
                (struct elf_section){.name = "", .type = SHT_PROGBITS, .alignment = 1};
        }
    }
}

static bool stays_in_place(const struct elf_output *output,
                           const struct elf_output_section *section)
{
    return output->model->segments.count > 0 && section->original &&
           section->original->flags & SHF_ALLOC && !elf_section_is_compressed(section->original);
}

/* How much of the model's start is copied as it is. */
static uint64_t fixed_size(const struct elf_output *output)
{
    const struct elf *model = output->model;
    if (!output->is_copy)
        return model->word_size == 8 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
    uint64_t end = model->headers_end;
    VECTOR_EACH(section, &model->sections)
        if (model->segments.count > 0 && section->flags & SHF_ALLOC &&
            elf_section_has_bytes(section))
            end = MAX(end, section->offset + section->size);
    return end;
}

/* Fills the table of names, and `offsets` with each section's place in it. */
static size_t name_sections(struct elf_output *output, uint32_t *offsets)
{
    size_t index =
        output->is_copy && output->model->sections.count > 0 ? output->model->names_index : 0;
    /* LLVM keeps symbol names in the same table, so the old contents stay at the start. */
    struct buffer names = {0};
    if (index > 0) {
        buffer_append(&names, output->model->names.items, output->model->names.count / 2);
    } else {
        index = elf_output_add(output, ".shstrtab", 0);
        buffer_append(&names, "", 1);
    }
    output->sections.items[index].header.type = SHT_STRTAB;
    const char *old_names = (const char *)output->model->names.items;
    const size_t old_size = names.count;
    for (size_t i = 0; i < output->sections.count; i++) {
        const char *name = output->sections.items[i].header.name;
        const uintptr_t old_offset = (uintptr_t)name - (uintptr_t)old_names;
        if (old_size > 1 && old_offset < old_size) {
            offsets[i] = (uint32_t)old_offset;
        } else {
            offsets[i] = (uint32_t)(*name ? names.count : old_size - 1);
            buffer_append(&names, name, *name ? strlen(name) + 1 : 0);
        }
    }
    set_contents(&output->sections.items[index], &names);
    return index;
}

static uint64_t place_sections(struct elf_output *output, uint64_t end)
{
    VECTOR_EACH(section, &output->sections) {
        struct elf_section *header = &section->header;
        /* SHT_NOBITS keeps its offset, by which clients match a debug file to segments. */
        if (!takes_room(header) || stays_in_place(output, section))
            continue;
        header->offset = align_up(end, MIN(header->alignment, MAX_ALIGNMENT));
        end = MIN(header->offset + header->size, MAX_FILE_SIZE + 1);
    }
    return end;
}

static void append_header(struct buffer *table, const struct elf *model, uint32_t name,
                          const struct elf_section *header)
{
    const size_t word = model->word_size;
    const uint64_t fields[][2] = {
        {name, 4},
        {header->type, 4},
        {header->flags, word},
        {header->address, word},
        {header->offset, word},
        {header->size, word},
        {header->link, 4},
        {header->info, 4},
        {header->alignment, word},
        {header->entry_size, word},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        buffer_append_number(table, fields[i][0], fields[i][1], model->order);
}

#define STORE_FIELD(header, model, field, value)                                                   \
    number_store((header) + ((model)->word_size == 8 ? offsetof(Elf64_Ehdr, field)                 \
                                                     : offsetof(Elf32_Ehdr, field)),               \
                 value,                                                                            \
                 (model)->word_size == 8 ? sizeof((Elf64_Ehdr){0}.field)                           \
                                         : sizeof((Elf32_Ehdr){0}.field),                          \
                 (model)->order)

static struct dbgfs_error *write_headers(struct elf_output *output, const uint32_t *names,
                                         size_t names_index, uint64_t table_offset, int fd)
{
    const struct elf *model = output->model;
    const size_t count = output->sections.count;
    struct elf_section *first = &output->sections.items[0].header;
    first->size = count >= SHN_LORESERVE ? count : 0;
    first->link = names_index >= SHN_LORESERVE ? (uint32_t)names_index : 0;

    AUTO_BUFFER struct buffer table = {0};
    for (size_t i = 0; i < count; i++)
        append_header(&table, model, names[i], &output->sections.items[i].header);
    output->size = table_offset + table.count;
    if (output->size > (model->word_size == 8 ? MAX_FILE_SIZE : UINT32_MAX))
        return dbgfs_error_new(DBGFS_LIMIT, "the ELF file would be too large");

    uint8_t header[sizeof model->header];
    memcpy(header, model->header, sizeof header);
    if (!output->is_copy) {
        STORE_FIELD(header, model, e_type, ET_REL);
        STORE_FIELD(header, model, e_entry, 0);
        STORE_FIELD(header, model, e_phoff, 0);
        STORE_FIELD(header, model, e_phnum, 0);
    }
    STORE_FIELD(header, model, e_shoff, table_offset);
    STORE_FIELD(header, model, e_shentsize,
                model->word_size == 8 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));
    STORE_FIELD(header, model, e_shnum, first->size ? 0 : count);
    STORE_FIELD(header, model, e_shstrndx, first->link ? SHN_XINDEX : names_index);
    TRY(file_write(fd, 0, header, model->word_size == 8 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr)));
    return file_write(fd, table_offset, table.items, table.count);
}

/* Copies what stays in place, and blanks the loaded sections that do not. */
static struct dbgfs_error *copy_start(const struct elf_output *output, uint64_t size, int fd)
{
    const struct elf *model = output->model;
    struct extent start;
    TRY(extent_slice(model->file, 0, size, &start));
    TRY(extent_pour(start, file_sink, &(struct file_position){fd, 0}));
    for (size_t i = 0; model->segments.count > 0 && i < model->sections.count; i++) {
        const struct elf_section *section = &model->sections.items[i];
        if (section->flags & SHF_ALLOC && elf_section_has_bytes(section) &&
            !output->sections.items[i].original) {
            AUTO_FREE void *zeros = memory_zeroed(section->size, 1);
            TRY(file_write(fd, section->offset, zeros, section->size));
        }
    }
    return NULL;
}

struct section_jobs {
    const struct elf *model;
    int fd;
    VECTOR(const struct elf_output_section *) sections;
};

static struct dbgfs_error *write_section(void *context, size_t index)
{
    const struct section_jobs *jobs = context;
    const struct elf_output_section *section = jobs->sections.items[index];
    struct file_position position = {jobs->fd, section->header.offset};
    if (section->original)
        return elf_pour(jobs->model, section->original, file_sink, &position);
    return file_sink(&position, section->bytes.items, section->bytes.count);
}

static int largest_first(const void *a, const void *b)
{
    return COMPARE((*(const struct elf_output_section *const *)b)->header.size,
                   (*(const struct elf_output_section *const *)a)->header.size);
}

struct dbgfs_error *elf_output_write(struct elf_output *output, int fd)
{
    const struct elf *model = output->model;
    AUTO_FREE uint32_t *names = memory_zeroed(output->sections.count + 1, sizeof *names);
    const size_t names_index = name_sections(output, names);
    const uint64_t fixed = fixed_size(output);
    const uint64_t end = place_sections(output, fixed);
    if (output->is_copy)
        TRY(copy_start(output, fixed, fd));
    TRY(write_headers(output, names, names_index, align_up(end, model->word_size), fd));

    struct section_jobs jobs = {.model = model, .fd = fd};
    VECTOR_EACH(section, &output->sections)
        if (section->bytes.count > 0 || (section->original && !stays_in_place(output, section)))
            VECTOR_PUSH(&jobs.sections, section);
    VECTOR_SORT(&jobs.sections, largest_first);
    struct dbgfs_error *error = parallel_for(jobs.sections.count, write_section, &jobs);
    free(jobs.sections.items);
    return error;
}
