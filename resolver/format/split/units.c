#include "format/split/units.h"

#include "base/text.h"
#include "format/split/package.h"
#include "format/split/scan.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    MAX_PROBLEMS = 100
};

enum split_kind split_kind_of(const struct elf *elf)
{
    bool is_object = false;
    VECTOR_EACH(section, &elf->sections) {
        if (section->type != SHT_NOBITS && (text_equal(section->name, dwp_index_name(false)) ||
                                            text_equal(section->name, dwp_index_name(true))))
            return SPLIT_PACKAGE;
        is_object |= elf_section_has_bytes(section) &&
                     (section->flags & SHF_ALLOC || text_equal(section->name, ".debug_info"));
    }
    if (!elf_find(elf, dwarf_section_name(DWARF_INFO, true)))
        return SPLIT_NONE;
    return is_object ? SPLIT_OBJECT : SPLIT_LOOSE;
}

/* Keeps an error that is the file's fault, and returns any other. */
static struct dbgfs_error *note_problem(struct split_units *units, struct dbgfs_error *error)
{
    if (!error || !is_input_fault(error))
        return error;
    if (units->problems.count < MAX_PROBLEMS)
        VECTOR_PUSH(&units->problems, error);
    else
        dbgfs_error_free(error);
    return NULL;
}

static struct dbgfs_error *add_unit(struct root_reader *reader, const struct root *root,
                                    struct split_units *units)
{
    struct root_string name = {0};
    if (!reader->windows[DWARF_STR].contents.compressed)
        TRY(root_read_string(reader, root, &root->name, &name));
    VECTOR_PUSH(units, (struct split_unit){root->unit.id, root->unit.encoding.version, name.text});
    return NULL;
}

static struct dbgfs_error *add_loose_unit(struct root_reader *reader, struct root *root,
                                          struct split_units *units)
{
    TRY(root_read_entry(reader, NULL, root));
    if (!root->has_id)
        return dbgfs_error_new(DBGFS_CORRUPT, "the unit at 0x%" PRIx64 " has no DWO id",
                               root->unit.offset);
    return add_unit(reader, root, units);
}

static struct dbgfs_error *list_section(struct root_reader *reader,
                                        const struct elf_section *section,
                                        struct split_units *units)
{
    struct window *info = &reader->windows[DWARF_INFO];
    TRY(window_open(reader->elf, section, info));
    info->is_sequential = true;
    for (struct root root = {0}; root.unit.end < info->contents.size;) {
        TRY(root_read_header(reader, DWARF_INFO, root.unit.end, &root));
        if (!dwarf_unit_is_type(&root.unit))
            TRY(note_problem(units, add_loose_unit(reader, &root, units)));
    }
    return NULL;
}

static struct dbgfs_error *list_loose(const struct elf *elf, struct split_units *units)
{
    AUTO_ROOT_READER struct root_reader reader = {0};
    TRY(root_reader_open(elf, true, &reader));
    VECTOR_EACH(section, &elf->sections)
        if (dwarf_section_named(section->name, true) == DWARF_INFO)
            TRY(note_problem(units, list_section(&reader, section, units)));
    return NULL;
}

static struct dbgfs_error *add_packed_unit(struct package *package, const struct dwp_row *row,
                                           struct split_units *units)
{
    struct dwp_row found;
    if (!dwp_index_find(&package->units, row->id, &found))
        return dbgfs_error_new(DBGFS_CORRUPT, "it is in the wrong slot of the index");
    if (found.parts[DWARF_INFO].offset != row->parts[DWARF_INFO].offset)
        return NULL; /* A second unit with this ID, which no client would find. */
    struct root root;
    TRY(package_locate(package, row, false, &root));
    return add_unit(&package->reader, &root, units);
}

static int by_position(const void *a, const void *b)
{
    return COMPARE(((const struct dwp_row *)a)->parts[DWARF_INFO].offset,
                   ((const struct dwp_row *)b)->parts[DWARF_INFO].offset);
}

static struct dbgfs_error *list_package(const struct elf *elf, struct split_units *units)
{
    AUTO_PACKAGE struct package package = {0};
    TRY(package_open(elf, &package));
    units->index_version = package.units.version;
    TRY(note_problem(units, TAKE(package.types_error)));
    const struct window *windows = package.reader.windows;
    if (windows[DWARF_INFO].contents.size > UINT32_MAX ||
        windows[DWARF_TYPES].contents.size > UINT32_MAX)
        TRY(note_problem(
            units, dbgfs_error_new(DBGFS_LIMIT, "the units pass 4 GiB, where their offsets wrap")));

    AUTO_VECTOR struct dwp_rows rows = {0};
    struct dwp_row row;
    for (uint32_t slot = 0; slot < package.units.slots; slot++)
        if (dwp_index_slot(&package.units, slot, &row))
            VECTOR_PUSH(&rows, row);
    if (rows.count == 0)
        return dbgfs_error_new(DBGFS_CORRUPT, "the index of the package lists no units");
    VECTOR_SORT(&rows, by_position);
    uint64_t work = 0;
    VECTOR_EACH(each, &rows) {
        const enum dwarf_section section = package_unit_section(each);
        const uint64_t size = windows[section].contents.size;
        TRY(scan_count_work(&work, MIN(each->parts[section].size, size),
                            windows[DWARF_INFO].contents.size +
                                windows[DWARF_TYPES].contents.size));
        TRY(note_problem(units, dbgfs_error_wrap(add_packed_unit(&package, each, units),
                                                 "unit %016" PRIx64, each->id)));
    }
    return NULL;
}

struct dbgfs_error *split_units_read(const struct elf *elf, struct split_units *units)
{
    *units = (struct split_units){.kind = split_kind_of(elf)};
    if (units->kind == SPLIT_NONE)
        return NULL;
    return note_problem(units, units->kind == SPLIT_PACKAGE ? list_package(elf, units)
                                                            : list_loose(elf, units));
}

void split_units_clear(struct split_units *units)
{
    VECTOR_EACH(unit, units)
        free(unit->name);
    VECTOR_EACH(problem, &units->problems)
        dbgfs_error_free(*problem);
    free(units->problems.items);
    free(TAKE(*units).items);
}
