#include "format/split/dwo.h"

#include "format/split/cut.h"
#include "format/split/loose.h"
#include "format/split/scan.h"
#include "format/split/units.h"

#include <inttypes.h>

struct dwo_source {
    const struct elf *elf;

    pthread_mutex_t lock;
    bool is_open;
    struct package package;
};

bool dwo_needs_rewrite(const struct elf *elf)
{
    if (split_kind_of(elf) == SPLIT_PACKAGE || elf_find(elf, ".debug_gdb_scripts"))
        return true;
    unsigned seen = 0;
    VECTOR_EACH(section, &elf->sections) {
        const enum dwarf_section kind = dwarf_section_named(section->name, true);
        if (kind == DWARF_SECTION_COUNT)
            continue;
        /* gdb and lldb read one section of a name; lldb does not know ".zdebug" names. */
        if (seen & DWARF_BIT(kind) || section->zdebug)
            return true;
        seen |= DWARF_BIT(kind);
        struct elf_contents contents;
        if (dbgfs_failed(elf_contents(elf, section, &contents)) ||
            (contents.compressed && contents.stored.codec != CODEC_ZLIB))
            return true;
    }
    return false;
}

struct dwo_source *dwo_source_create(const struct elf *elf)
{
    struct dwo_source *source = NEW(struct dwo_source);
    *source = (struct dwo_source){.elf = elf, .lock = PTHREAD_MUTEX_INITIALIZER};
    return source;
}

void dwo_source_destroy(struct dwo_source *source)
{
    package_close(&source->package);
    free(source);
}

static struct dbgfs_error *take_packed(struct dwo_source *source, uint64_t id,
                                       struct dwarf_sections *sections)
{
    LOCK(&source->lock);
    if (!source->is_open) {
        package_close(&source->package);
        TRY(package_open(source->elf, &source->package));
        source->is_open = true;
    }
    struct dbgfs_error *error = package_cut(&source->package, id, &(struct pool){0}, sections);
    /* A failed read leaves a decoder unusable, and the next try may work. */
    source->is_open = !error || is_input_fault(error);
    return error;
}

static struct dbgfs_error *take_loose(const struct elf *elf, uint64_t id,
                                      struct dwarf_sections *sections)
{
    AUTO_SPLIT_UNITS struct split_units units = {0};
    TRY(split_units_read(elf, &units));
    VECTOR_EACH(unit, &units)
        if (unit->id == id)
            return loose_load(elf, sections);
    return units.problems.count > 0 ? TAKE(units.problems.items[0])
                                    : dbgfs_error_new(DBGFS_ABSENT, "not in the file");
}

struct dbgfs_error *dwo_write(struct dwo_source *source, uint64_t id, int fd)
{
    AUTO_DWARF_SECTIONS struct dwarf_sections sections = {0};
    TRY(dbgfs_error_wrap(split_kind_of(source->elf) == SPLIT_PACKAGE
                             ? take_packed(source, id, &sections)
                             : take_loose(source->elf, id, &sections),
                         "unit %016" PRIx64, id));
    AUTO_ELF_OUTPUT struct elf_output output;
    elf_output_blank(source->elf, &output);
    loose_move(&sections, &output);
    return elf_output_write(&output, fd);
}
