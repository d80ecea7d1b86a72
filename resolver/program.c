#include "dbgfs/program.h"

#include "base/path.h"
#include "format/core/root.h"
#include "format/debuglink.h"
#include "format/elf_note.h"

/* All that rustc embeds: the bare name of a script, which gdb finds on the host. */
static const char rust_scripts[] = "\1gdb_load_rust_pretty_printers.py";

static bool is_script(const struct elf *elf, const struct elf_section *section)
{
    char bytes[sizeof rust_scripts];
    return text_equal(section->name, ".debug_gdb_scripts") &&
           (section->size != sizeof bytes ||
            dbgfs_failed(extent_read(elf->file, section->offset, bytes, sizeof bytes)) ||
            memcmp(bytes, rust_scripts, sizeof bytes) != 0);
}

bool dbgfs_elf_has_scripts(const struct elf *elf)
{
    VECTOR_EACH(section, &elf->sections)
        if (elf_section_has_bytes(section) && is_script(elf, section))
            return true;
    return false;
}

struct dbgfs_error *dbgfs_program_read(struct extent file, struct dbgfs_program *program)
{
    AUTO_ELF struct elf elf = {0};
    TRY(elf_open(file, &elf));
    TRY(elf_build_id(&elf, &program->id));
    TRY(debuglink_read(&elf, &program->debuglink, &program->crc));
    TRY(supplement_link_read(&elf, &program->supplement));
    program->has_scripts = dbgfs_elf_has_scripts(&elf);
    program->has_dwarf = elf_find(&elf, ".debug_info") != NULL;
    struct dbgfs_error *error = skeletons_read(&elf, &program->skeletons);
    if (!dbgfs_error_is_damage(error))
        return error;
    dbgfs_error_free(error);
    return NULL;
}

void dbgfs_program_clear(struct dbgfs_program *program)
{
    free(program->debuglink);
    supplement_link_clear(&program->supplement);
    skeletons_clear(&program->skeletons);
    *program = (struct dbgfs_program){0};
}

struct dbgfs_error *dbgfs_program_load(const char *path, struct dbgfs_program *program)
{
    AUTO_CLOSE int fd = -1;
    TRY(root_open(NULL, path, &fd, NULL));
    struct extent file;
    TRY(extent_of_file(fd, &file));
    return dbgfs_error_wrap(dbgfs_program_read(file, program), "%s", path);
}

char *dbgfs_unit_path(const struct skeleton *skeleton)
{
    return path_join(skeleton->directory, skeleton->name);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct skeleton *)a)->name, ((const struct skeleton *)b)->name);
}

bool dbgfs_units_are_reachable(const struct skeletons *skeletons)
{
    AUTO_VECTOR struct skeletons sorted = {0};
    VECTOR_EACH(skeleton, skeletons) {
        const char *name = skeleton->name;
        if (*name == '/' || text_after(name, "../") || strstr(name, "/../"))
            return false;
        VECTOR_PUSH(&sorted, *skeleton);
    }
    VECTOR_SORT(&sorted, by_name);
    for (size_t i = 1; i < sorted.count; i++)
        if (by_name(&sorted.items[i - 1], &sorted.items[i]) == 0 &&
            sorted.items[i - 1].id != sorted.items[i].id)
            return false;
    return true;
}
