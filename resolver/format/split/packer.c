#include "format/split/packer.h"

#include "format/split/loose.h"

#include <sys/mman.h>
#include <sys/param.h>

enum {
    /*
     * llvm-dwarfdump --verify rejects compile units that share tables, as those of an LTO object
     * do. Each gets its own copy until the copies reach this size.
     */
    MAX_COPIED_SIZE = 1 << 20,
    FLUSH_SIZE = 64 << 10,
    PREFETCH_DISTANCE = 8,
    HUGE_PAGE_SIZE = 2 << 20,
    MAX_EXPECTED_SIZE = 256 << 20,
};

void packer_clear(struct packer *packer)
{
    dwarf_sections_clear(&packer->sections);
    pool_clear(&packer->strings);
    pool_clear(&packer->ids);
    free(packer->rows.items);
    for (size_t i = 0; i < COUNT_OF(packer->types); i++) {
        pool_clear(&packer->types[i].signatures);
        free(packer->types[i].rows.items);
    }
}

/* Strings are merged by one thread at a time, which would otherwise spend it on page faults. */
void packer_expect(struct packer *packer, uint64_t size)
{
    struct buffer *strings = &packer->strings.bytes;
    if (size < HUGE_PAGE_SIZE * 4)
        return;
    VECTOR_RESERVE(strings, MIN(size, MAX_EXPECTED_SIZE));
    const size_t skipped = -(uintptr_t)strings->items % HUGE_PAGE_SIZE;
    madvise(strings->items + skipped,
            (strings->capacity - skipped) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE, MADV_HUGEPAGE);
}

struct dbgfs_error *packer_accept(struct packer *packer, const struct elf *elf)
{
    struct elf *model = &packer->model;
    if (packer->rows.count == 0) {
        *model =
            (struct elf){.order = elf->order, .word_size = elf->word_size, .machine = elf->machine};
        memcpy(model->header, elf->header, sizeof model->header);
    }
    if (elf->order != model->order || elf->word_size != model->word_size ||
        elf->machine != model->machine)
        return dbgfs_error_new(DBGFS_CORRUPT, "built for another machine than the other units");
    return NULL;
}

static struct dbgfs_error *check_size(enum dwarf_section section, uint64_t size)
{
    if (size > UINT32_MAX)
        return dbgfs_error_new(DBGFS_LIMIT,
                               "%s would pass 4 GiB, the most that a package can hold; use loose "
                               ".dwo files",
                               dwarf_section_name(section, true));
    return NULL;
}

static struct dbgfs_error *merge_strings(struct packer *packer, struct object *object)
{
    struct pool *pool = &packer->strings;
    const uint8_t *text = object->sections.bytes[DWARF_STR].items;
    const struct object_string *strings = object->strings.items;
    const size_t count = object->strings.count;
    const size_t size = object->encoding.offset_size;
    const struct buffer *offsets = &object->sections.bytes[DWARF_STR_OFFSETS];
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count && pool->slots)
            __builtin_prefetch(
                &pool->slots[strings[i + PREFETCH_DISTANCE].hash & (pool->slot_count - 1)]);
        const size_t entry =
            pool_add_hashed(pool, text + strings[i].offset, strings[i].size, strings[i].hash);
        TRY(check_size(DWARF_STR, pool->bytes.count));
        number_store(offsets->items + offsets->count - (count - i) * size, pool_offset(pool, entry),
                     size, object->sections.order);
    }
    return NULL;
}

static struct dbgfs_error *append_part(struct packer *packer, enum dwarf_section section,
                                       const void *bytes, size_t size, struct dwp_row *row)
{
    struct buffer *buffer = &packer->sections.bytes[section];
    const uint64_t offset =
        section == DWARF_INFO ? packer->info_size + buffer->count : buffer->count;
    TRY(check_size(section, offset + size));
    row->parts[section] = (struct dwp_part){size > 0 ? (uint32_t)offset : 0, (uint32_t)size};
    buffer_append(buffer, bytes, size);
    return NULL;
}

/* Appends what the units of an object share, and adds its size to `*total`. */
static struct dbgfs_error *append_tables(struct packer *packer, const struct object *object,
                                         struct dwp_row *row, size_t *total)
{
    const unsigned version = object->encoding.version == 5 ? 5 : 2;
    for (enum dwarf_section section = 0; section < DWARF_SECTION_COUNT; section++) {
        const struct buffer *bytes = &object->sections.bytes[section];
        if (section == DWARF_INFO || section == DWARF_TYPES || !dwp_index_covers(version, section))
            continue;
        TRY(append_part(packer, section, bytes->items, bytes->count, row));
        *total += bytes->count;
    }
    return NULL;
}

static struct dbgfs_error *append_unit(struct packer *packer, const struct object *object,
                                       const struct object_unit *unit, struct dwp_row row,
                                       struct dwp_rows *rows)
{
    row.id = unit->id;
    TRY(append_part(packer, unit->section,
                    object->sections.bytes[unit->section].items + unit->offset, unit->size, &row));
    VECTOR_PUSH(rows, row);
    return NULL;
}

static struct dbgfs_error *append_types(struct packer *packer, const struct object *object,
                                        const struct dwp_row *tables)
{
    struct packed_types *types = &packer->types[object->encoding.version == 5];
    const struct dwp_row row = {.parts = {
                                    [DWARF_ABBREV] = tables->parts[DWARF_ABBREV],
                                    [DWARF_LINE] = tables->parts[DWARF_LINE],
                                    [DWARF_STR_OFFSETS] = tables->parts[DWARF_STR_OFFSETS],
                                }};
    VECTOR_EACH(unit, &object->units)
        if (unit->is_type && pool_add_number(&types->signatures, unit->id))
            TRY(append_unit(packer, object, unit, row, &types->rows));
    return NULL;
}

/* .debug_info.dwo is the first section, so its place is known before the layout is. */
static struct dbgfs_error *flush_units(struct packer *packer)
{
    struct buffer *units = &packer->sections.bytes[DWARF_INFO];
    const size_t start = packer->model.word_size == 8 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
    TRY(file_write(packer->fd, start + packer->info_size, units->items, units->count));
    packer->info_size += TAKE(units->count);
    return NULL;
}

struct dbgfs_error *packer_add(struct packer *packer, struct object *object,
                               const struct pool *wanted)
{
    struct dwp_row tables = {0};
    size_t tables_size = 0;
    const size_t rows_before = packer->rows.count;
    VECTOR_EACH(unit, &object->units) {
        if (unit->is_type || !pool_has_number(wanted, unit->id) ||
            !pool_add_number(&packer->ids, unit->id))
            continue;
        const bool is_first = packer->rows.count == rows_before;
        if (is_first)
            TRY(merge_strings(packer, object));
        if (tables_size < MAX_COPIED_SIZE)
            TRY(append_tables(packer, object, &tables, &tables_size));
        if (is_first)
            TRY(append_types(packer, object, &tables));
        TRY(append_unit(packer, object, unit, tables, &packer->rows));
        packer->has_version_5 |= object->encoding.version == 5;
    }
    return packer->sections.bytes[DWARF_INFO].count < FLUSH_SIZE ? NULL : flush_units(packer);
}

static struct dbgfs_error *add_index(const struct packer *packer, bool is_types,
                                     const struct dwp_rows *rows, struct elf_output *output)
{
    if (rows->count == 0)
        return NULL;
    AUTO_BUFFER struct buffer bytes = {0};
    TRY(dwp_index_write(packer_version(packer), rows, packer->model.order, &bytes));
    elf_output_set(output, dwp_index_name(is_types), &bytes);
    return NULL;
}

struct dbgfs_error *packer_finish(struct packer *packer)
{
    TRY(flush_units(packer));
    for (enum dwarf_section section = 0; section < DWARF_SECTION_COUNT; section++)
        if (!dwp_index_covers(packer_version(packer), section))
            buffer_clear(&packer->sections.bytes[section]);
    packer->sections.bytes[DWARF_STR] = TAKE(packer->strings.bytes);

    AUTO_ELF_OUTPUT struct elf_output output;
    elf_output_blank(&packer->model, &output);
    elf_output_add(&output, dwarf_section_name(DWARF_INFO, true), packer->info_size);
    loose_move(&packer->sections, &output);
    TRY(add_index(packer, false, &packer->rows, &output));
    TRY(add_index(packer, true, &packer->types[packer->has_version_5].rows, &output));
    return elf_output_write(&output, packer->fd);
}
