#include "index/identify.h"

#include "dbgfs/program.h"
#include "format/debuglink.h"
#include "format/elf_note.h"
#include "format/gsym/gsym.h"
#include "format/macho.h"
#include "format/split/dwo.h"
#include "format/split/skeleton.h"
#include "format/split/units.h"
#include "format/supplement/link.h"
#include "format/supplement/merge.h"
#include "store/labels.h"

static unsigned roles_of_sections(const struct elf *elf)
{
    unsigned roles = 0;
    bool is_loaded = false;
    VECTOR_EACH(section, &elf->sections) {
        is_loaded |= section->flags & SHF_ALLOC && section->type != SHT_NOTE;
        if (!elf_section_has_bytes(section))
            continue;
        /* A debug file keeps the notes, and a few linkers' output keeps more, but never code. */
        if (section->flags & SHF_EXECINSTR || section->type == SHT_DYNAMIC)
            roles |= DBGFS_EXECUTABLE;
        if (section->type == SHT_SYMTAB)
            roles |= DBGFS_SYMBOLS;
        if (elf_section_is_compressed(section) || section->zdebug)
            roles |= DBGFS_UNREADY;
    }
    if (dbgfs_elf_has_scripts(elf) || debuglink_leads_astray(elf))
        roles |= DBGFS_HAS_SCRIPTS;
    if (elf->sections.count == 0 && elf->segments.count > 0)
        roles |= DBGFS_EXECUTABLE;
    const bool has_dwarf = elf_find(elf, ".debug_info") || elf_find(elf, ".debug_line");
    if (!is_loaded && !(roles & DBGFS_SYMBOLS) && (has_dwarf || elf_find(elf, ".debug_str")))
        return roles | DBGFS_SUPPLEMENT;
    return has_dwarf ? (roles & ~(unsigned)DBGFS_SYMBOLS) | DBGFS_DWARF : roles;
}

static struct dbgfs_error *identify_units(const struct elf *elf, struct change *added,
                                          struct texts *problems)
{
    AUTO_SPLIT_UNITS struct split_units units = {0};
    TRY(split_units_read(elf, &units));
    VECTOR_EACH(unit, &units)
        labels_add_unit(&added->texts, unit->id);
    VECTOR_EACH(problem, &units.problems)
        texts_add(problems, (*problem)->message);
    added->file.roles |= DBGFS_UNITS;
    if (units.kind == SPLIT_PACKAGE)
        added->file.roles |= DBGFS_PACKAGE;
    else if (units.count > 0)
        added->file.id = dbgfs_id_from_number(units.items[0].id, sizeof units.items[0].id);
    if (units.kind == SPLIT_PACKAGE || units.problems.count > 0 || dwo_needs_rewrite(elf))
        added->file.roles |= DBGFS_NEEDS_CUTTING;
    return NULL;
}

static struct dbgfs_error *identify_dwarf(const struct elf *elf, struct change *added,
                                          struct texts *problems)
{
    struct dbgfs_file *file = &added->file;
    AUTO_SUPPLEMENT_LINK struct supplement_link link = {0};
    TRY(supplement_link_read(elf, &link));
    file->link = TAKE(link.name);
    file->supplement = link.id;
    labels_add_id(&added->texts, LABEL_NEEDS, &link.id);

    AUTO_SKELETONS struct skeletons skeletons = {0};
    struct dbgfs_error *error = skeletons_read(elf, &skeletons);
    if (skeletons.count > 0)
        file->roles |= DBGFS_HAS_SKELETONS;
    bool has_partials = false;
    if (!error && !file->link && elf->type != ET_REL)
        error = supplement_has_partial_units(elf, &has_partials);
    if (has_partials)
        file->roles |= DBGFS_HAS_PARTIALS;
    if (!dbgfs_error_is_damage(error))
        return error;
    texts_add(problems, error->message);
    dbgfs_error_free(error);
    return NULL;
}

static struct dbgfs_error *identify_elf(struct extent contents, struct change *added,
                                        struct texts *problems)
{
    struct dbgfs_file *file = &added->file;
    AUTO_ELF struct elf elf = {0};
    TRY(elf_open(contents, &elf));
    file->roles = roles_of_sections(&elf);
    TRY(elf_build_id(&elf, &file->id));
    if (file->id.size == 0)
        TRY(supplement_checksum(&elf, &file->id));
    labels_add_id(&added->texts, LABEL_ID, &file->id);

    const bool has_units = split_kind_of(&elf) != SPLIT_NONE;
    if (file->id.size == 0 && elf.type == ET_REL && (has_units || file->roles & DBGFS_EXECUTABLE))
        file->roles = DBGFS_OBJECT;
    if (has_units) {
        const struct dbgfs_id build_id = file->id;
        TRY(identify_units(&elf, added, problems));
        if (!(file->roles & DBGFS_OBJECT))
            file->id = build_id;
    }
    if (file->id.size == 0 && file->roles & (DBGFS_DWARF | DBGFS_SYMBOLS)) {
        uint32_t crc = 0;
        TRY(extent_crc32(contents, &crc));
        labels_add_crc(&added->texts, crc);
    }
    return file->roles & DBGFS_DWARF ? identify_dwarf(&elf, added, problems) : NULL;
}

static struct dbgfs_error *identify_macho(struct extent contents, struct dbgfs_file *file)
{
    AUTO_MACHO struct macho macho = {0};
    TRY(macho_open(contents, &macho));
    file->id = macho.uuid;
    file->roles = DBGFS_MACHO;
    if (macho.uuid.size > 0)
        file->roles |= (macho.has_dwarf ? DBGFS_DWARF : DBGFS_SYMBOLS) |
                       (macho.has_code ? DBGFS_EXECUTABLE : 0);
    return NULL;
}

struct dbgfs_error *identify(enum content content, struct extent contents, struct change *added,
                             struct texts *problems)
{
    struct dbgfs_file *file = &added->file;
    if (content == CONTENT_ELF)
        return identify_elf(contents, added, problems);
    if (content == CONTENT_MACHO) {
        TRY(identify_macho(contents, file));
    } else if (content == CONTENT_GSYM) {
        TRY(gsym_uuid(contents, &file->id));
        file->roles = DBGFS_GSYM;
    } else if (content == CONTENT_CORE) {
        file->roles = DBGFS_CORE;
        texts_add(&added->texts, LABEL_CORE);
    } else if (content_is_container(content)) {
        file->roles = DBGFS_CONTAINER;
        file->progress = DBGFS_PARTIAL;
    } else {
        file->roles = DBGFS_PLAIN;
    }
    labels_add_id(&added->texts, LABEL_ID, &file->id);
    return NULL;
}
