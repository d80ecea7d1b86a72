#include "format/split/skeleton.h"

#include "base/text.h"
#include "format/split/root.h"

/* Compilers write one of these sections for split DWARF, and gcc writes neither without it. */
static bool may_have_skeletons(const struct elf *elf)
{
    return elf_find(elf, ".debug_addr") || elf_find(elf, ".debug_gnu_pubnames");
}

static bool abbrevs_name_a_dwo(struct cursor section)
{
    AUTO_DWARF_ABBREVS struct dwarf_abbrevs table = {0};
    for (size_t offset = 0; offset < section.size; offset += table.size) {
        if (dbgfs_failed(dwarf_abbrevs_read(&table, section, offset)))
            return true; /* Only the units can tell. */
        VECTOR_EACH(spec, &table.specs)
            if (spec->name == DW_AT_dwo_name || spec->name == DW_AT_GNU_dwo_name)
                return true;
    }
    return false;
}

static struct dbgfs_error *add_skeleton(struct root_reader *reader, struct root *root,
                                        struct skeletons *skeletons)
{
    if (root->unit.encoding.version == 5 && root->unit.type != DW_UT_skeleton)
        return NULL;
    TRY(root_read_entry(reader, NULL, root));
    if (!root->has_id || root->dwo_name.form == 0)
        return NULL;
    struct root_string string;
    TRY(root_read_string(reader, root, &root->directory, &string));
    AUTO_FREE char *directory = string.text ? string.text : text_copy("");
    TRY(root_read_string(reader, root, &root->dwo_name, &string));
    VECTOR_PUSH(skeletons,
                (struct skeleton){root->unit.id, root->unit.encoding.version, string.text,
                                  TAKE(directory), string.field, string.section});
    return NULL;
}

static struct dbgfs_error *read_units(struct root_reader *reader, struct skeletons *skeletons)
{
    struct window *info = &reader->windows[DWARF_INFO];
    info->is_sequential = true;
    struct dbgfs_error *first_error = NULL;
    bool can_go_on = true;
    struct root root = {0};
    while (can_go_on && root.unit.end < info->contents.size) {
        struct dbgfs_error *error = root_read_header(reader, DWARF_INFO, root.unit.end, &root);
        can_go_on = !error;
        if (!error)
            error = add_skeleton(reader, &root, skeletons);
        if (first_error)
            dbgfs_error_free(error);
        else
            first_error = error;
    }
    return first_error;
}

struct dbgfs_error *skeletons_read(const struct elf *elf, struct skeletons *skeletons)
{
    if (!may_have_skeletons(elf))
        return NULL;
    AUTO_ROOT_READER struct root_reader reader = {0};
    TRY(root_reader_open(elf, false, &reader));
    struct cursor abbrevs;
    TRY(window_read(&reader.windows[DWARF_ABBREV], 0, UINT64_MAX, &abbrevs));
    if (!abbrevs_name_a_dwo(abbrevs))
        return NULL;
    TRY(relocations_read(elf, reader.windows[DWARF_INFO].section, &reader.relocations[DWARF_INFO]));
    TRY(relocations_read(elf, reader.windows[DWARF_STR_OFFSETS].section,
                         &reader.relocations[DWARF_STR_OFFSETS]));
    return read_units(&reader, skeletons);
}

void skeletons_clear(struct skeletons *skeletons)
{
    VECTOR_EACH(skeleton, skeletons) {
        free(skeleton->name);
        free(skeleton->directory);
    }
    free(TAKE(*skeletons).items);
}

/* Brings a section of the copy into memory, to be changed. */
static struct dbgfs_error *load_for_change(const struct elf *model,
                                           struct elf_output_section *section)
{
    if (section->original)
        section->bytes.count = 0;
    TRY(elf_load(model, section->original, &section->bytes));
    section->original = NULL;
    return NULL;
}

struct dbgfs_error *skeleton_rename(struct elf_output *copy, const struct skeleton *skeleton,
                                    const char *name)
{
    if (skeleton->name_section == 0)
        return dbgfs_error_new(DBGFS_LIMIT, "the name %s is inline in its unit", skeleton->name);
    const struct offset_field *field = &skeleton->name_field;
    struct elf_output_section *strings = &copy->sections.items[skeleton->name_section];
    struct elf_output_section *holder = &copy->sections.items[field->section];
    TRY(load_for_change(copy->model, strings));
    TRY(load_for_change(copy->model, holder));
    if (field->offset + field->size > holder->bytes.count)
        return dbgfs_error_new(DBGFS_CORRUPT, "the unit of %s has moved", skeleton->name);
    if (field->size == 4 && strings->bytes.count > UINT32_MAX)
        return dbgfs_error_new(DBGFS_LIMIT, "section %s is past 4 GiB", strings->header.name);
    number_store(holder->bytes.items + field->offset, strings->bytes.count - field->base,
                 field->size, copy->model->order);
    buffer_append(&strings->bytes, name, strlen(name) + 1);
    strings->header.size = strings->bytes.count;
    return NULL;
}
