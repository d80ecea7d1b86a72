#include "format/supplement/merge.h"

#include "base/parallel.h"
#include "format/elf_note.h"
#include "format/supplement/link.h"
#include "format/supplement/merger.h"

#include <sys/param.h>

enum {
    SHARED_SECTIONS = DWARF_BIT(DWARF_INFO) | DWARF_BIT(DWARF_ABBREV) | DWARF_BIT(DWARF_STR) |
                      DWARF_BIT(DWARF_LINE) | DWARF_BIT(DWARF_LINE_STR) | DWARF_BIT(DWARF_MACRO),
    OWN_SECTIONS = SHARED_SECTIONS | DWARF_BIT(DWARF_TYPES) | DWARF_BIT(DWARF_LOC) |
                   DWARF_BIT(DWARF_LOCLISTS) | DWARF_BIT(DWARF_ARANGES),
};

static void file_clear(struct merge_file *file)
{
    dwarf_sections_clear(&file->sections);
    VECTOR_EACH(table, &file->tables)
        dwarf_abbrevs_clear(&table->abbrevs);
    free(file->tables.items);
    free(file->units.items);
    byte_set_clear(&file->grown);
    for (enum dwarf_section i = 0; i < DWARF_SECTION_COUNT; i++)
        for (enum dwarf_section target = 0; target < DWARF_SECTION_COUNT; target++)
            byte_set_clear(&file->pointers[i][target]);
}

static void merger_clear(struct merger *merger)
{
    file_clear(&merger->debug);
    file_clear(&merger->supplement);
    for (enum dwarf_section i = 0; i < DWARF_SECTION_COUNT; i++) {
        byte_set_clear(&merger->kept[i]);
        byte_set_clear(&merger->own_pointers[i]);
        byte_set_clear(&merger->seen_locations[i]);
    }
    free(merger->pending.items);
    free(merger->line_uses.items);
}

static struct dbgfs_error *check_pair(const struct elf *debug, const struct elf *supplement)
{
    if (debug->type == ET_REL)
        return dbgfs_error_new(DBGFS_CORRUPT, "cannot merge DWARF that has yet to be relocated");
    AUTO_SUPPLEMENT_LINK struct supplement_link link = {0};
    TRY(supplement_link_read(debug, &link));
    if (!supplement)
        return link.name ? dbgfs_error_new(DBGFS_ABSENT, "needs %s", link.name) : NULL;

    struct dbgfs_id id;
    TRY(supplement_checksum(supplement, &id));
    if (!dbgfs_id_equal(&id, &link.id))
        TRY(elf_build_id(supplement, &id));
    if ((link.id.size > 0 && !dbgfs_id_equal(&id, &link.id)) || debug->order != supplement->order)
        return dbgfs_error_new(DBGFS_CORRUPT, "the supplementary file is from another build");
    return NULL;
}

static struct dbgfs_error *check_size(const char *name, uint64_t size)
{
    if (size <= UINT32_MAX)
        return NULL;
    return dbgfs_error_new(DBGFS_LIMIT, "cannot merge DWARF: %s would pass 4 GiB", name);
}

static struct dbgfs_error *check_sizes(const struct dwarf_sections *sections)
{
    for (enum dwarf_section i = 0; i < DWARF_SECTION_COUNT; i++)
        TRY(check_size(dwarf_section_name(i, false), sections->bytes[i].count));
    return NULL;
}

static struct dbgfs_error *load_file(const struct elf *elf, unsigned wanted,
                                     struct merge_file *file)
{
    VECTOR_EACH(section, &elf->sections) {
        struct elf_contents contents;
        if (!(wanted & DWARF_BIT(dwarf_section_named(section->name, false))))
            continue;
        TRY(elf_contents(elf, section, &contents));
        TRY(check_size(section->name, contents.size));
    }
    TRY(dwarf_sections_load(elf, false, wanted, &file->sections));
    TRY(check_sizes(&file->sections));
    return merge_units_list(file);
}

struct loading {
    struct merger *merger;
    const struct elf *debug, *supplement;
};

static struct dbgfs_error *load_either(void *context, size_t index)
{
    const struct loading *loading = context;
    if (index == 0)
        return load_file(loading->debug, OWN_SECTIONS, &loading->merger->debug);
    return dbgfs_error_wrap(
        load_file(loading->supplement, SHARED_SECTIONS, &loading->merger->supplement),
        "supplementary file");
}

static struct dbgfs_error *fill_output(struct merger *merger, const struct elf *debug,
                                       struct elf_output *output)
{
    AUTO_BUFFER struct buffer index = {0};
    TRY(elf_load(debug, elf_find(debug, ".gdb_index"), &index));
    if (merge_gdb_index(merger, &index))
        elf_output_set(output, ".gdb_index", &index);
    else
        elf_output_remove(output, ".gdb_index");
    /* dwz refuses files that have one, so gdb wrote it, in a dialect that few versions share. */
    elf_output_remove(output, ".debug_names");
    static const char *const name_tables[] = {".debug_pubnames", ".debug_pubtypes",
                                              ".debug_gnu_pubnames", ".debug_gnu_pubtypes"};
    for (size_t i = 0; merger->entries_move && i < COUNT_OF(name_tables); i++)
        elf_output_remove(output, name_tables[i]);
    elf_output_remove(output, ".gnu_debugaltlink");
    elf_output_remove(output, ".debug_sup");
    for (enum dwarf_section i = 0; i < DWARF_SECTION_COUNT; i++)
        if (merger->debug.sections.bytes[i].count > 0)
            elf_output_set(output, dwarf_section_name(i, false), &merger->debug.sections.bytes[i]);
    return NULL;
}

struct dbgfs_error *supplement_merge(const struct elf *debug, const struct elf *supplement,
                                     struct elf_output *output)
{
    TRY(check_pair(debug, supplement));
    CLEANUP(merger_clear) struct merger merger = {.supplement.is_supplement = true};
    TRY(parallel_for(supplement ? 2 : 1, load_either,
                     &(struct loading){&merger, debug, supplement}));
    merge_languages_choose(&merger);
    TRY(merger_reach(&merger));
    merge_abbrevs_rewrite(&merger);
    TRY(merger_join(&merger));
    merge_lines_copy_headers(&merger);
    TRY(check_sizes(&merger.debug.sections));
    return fill_output(&merger, debug, output);
}

/* Keeps a unit's header and the code of its first entry, then stops the flow. */
static struct dbgfs_error *take_start(void *context, const void *bytes, size_t size)
{
    buffer_append(context, bytes, MIN(size, 2 * DWARF_MAX_HEADER_SIZE));
    return dbgfs_error_new(DBGFS_CANCELLED, "enough");
}

struct dbgfs_error *supplement_has_partial_units(const struct elf *debug, bool *result)
{
    *result = false;
    const struct elf_section *info = elf_find(debug, ".debug_info");
    if (!info || debug->type == ET_REL)
        return NULL;
    AUTO_BUFFER struct buffer start = {0};
    struct dbgfs_error *error = elf_pour(debug, info, take_start, &start);
    dbgfs_error_catch(&error, DBGFS_CANCELLED);
    TRY(error);
    struct dwarf_unit unit;
    TRY(dwarf_unit_peek(cursor_over_buffer(&start, debug->order), 0, UINT64_MAX, false, &unit));
    if (unit.encoding.version == 5) {
        *result = unit.type == DW_UT_partial;
        return NULL;
    }

    AUTO_BUFFER struct buffer abbrevs = {0};
    TRY(elf_load(debug, elf_find(debug, ".debug_abbrev"), &abbrevs));
    AUTO_DWARF_ABBREVS struct dwarf_abbrevs table = {0};
    TRY(dwarf_abbrevs_read(&table, cursor_over_buffer(&abbrevs, debug->order), unit.abbrev_offset));
    const struct dwarf_abbrev *root = dwarf_entry_start(&unit.entries, &table);
    *result = root && root->tag == DW_TAG_partial_unit;
    return NULL;
}
