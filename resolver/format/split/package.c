#include "format/split/package.h"

#include "format/split/scan.h"

#include <inttypes.h>

#define WRAP (UINT64_C(1) << 32)

struct dbgfs_error *package_open(const struct elf *elf, struct package *package)
{
    TRY(root_reader_open(elf, true, &package->reader));
    for (enum dwarf_section section = 0; section < DWARF_SECTION_COUNT; section++) {
        /* Only units carry an ID that tells a wrapped offset from a true one. */
        if (section != DWARF_INFO && section != DWARF_TYPES &&
            package->reader.windows[section].contents.size > WRAP)
            return dbgfs_error_new(DBGFS_LIMIT, "%s is past 4 GiB, where its offsets wrap",
                                   dwarf_section_name(section, true));
    }
    TRY(dwp_index_read(elf, false, &package->units));
    package->types_error = dwp_index_read(elf, true, &package->types);
    return package->types_error && !is_input_fault(package->types_error)
               ? TAKE(package->types_error)
               : NULL;
}

void package_close(struct package *package)
{
    root_reader_close(&package->reader);
    dwp_index_clear(&package->units);
    dwp_index_clear(&package->types);
    free(package->origins.items);
    dbgfs_error_free(package->types_error);
    *package = (struct package){0};
}

static struct dbgfs_error *check_unit(struct package *package, const struct dwp_row *row,
                                      bool is_type, uint64_t offset, struct root *root)
{
    const enum dwarf_section section = package_unit_section(row);
    TRY(root_read_header(&package->reader, section, offset, root));
    if (dwarf_unit_is_type(&root->unit) != is_type ||
        root->unit.end - offset > row->parts[section].size)
        return dbgfs_error_new(DBGFS_CORRUPT, "the index points at a unit of another kind or size");
    if (!is_type)
        TRY(root_read_entry(&package->reader, row, root));
    if (!root->has_id || root->unit.id != row->id)
        return dbgfs_error_new(DBGFS_CORRUPT, "the index points at unit %016" PRIx64,
                               root->unit.id);
    return NULL;
}

struct dbgfs_error *package_locate(struct package *package, const struct dwp_row *row, bool is_type,
                                   struct root *root)
{
    const struct window *windows = package->reader.windows;
    for (enum dwarf_section section = 0; section < DWARF_SECTION_COUNT; section++) {
        const struct dwp_part part = row->parts[section];
        if (part.size > 0 && (uint64_t)part.offset + part.size > windows[section].contents.size)
            return dbgfs_error_new(DBGFS_CORRUPT, "the index points past the end of %s",
                                   dwarf_section_name(section, true));
    }
    const enum dwarf_section section = package_unit_section(row);
    for (uint64_t offset = row->parts[section].offset;; offset += WRAP) {
        struct dbgfs_error *error = check_unit(package, row, is_type, offset, root);
        if (offset + WRAP >= windows[section].contents.size ||
            !dbgfs_error_catch(&error, DBGFS_CORRUPT))
            return error;
    }
}

struct dbgfs_error *package_load_part(struct package *package, const struct dwp_row *row,
                                      enum dwarf_section section, struct buffer *bytes)
{
    const struct dwp_part part = row->parts[section];
    struct cursor in;
    TRY(window_read(&package->reader.windows[section], part.size ? part.offset : 0, part.size,
                    &in));
    buffer_append(bytes, in.data, in.size);
    return NULL;
}
