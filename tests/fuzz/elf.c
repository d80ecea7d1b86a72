/* An ELF file or core, then any file to match with the core's pages. */
#include "fuzz.h"

#include "format/core/core.h"
#include "format/core/dynamic.h"
#include "format/debuglink.h"
#include "format/gsym/plt.h"
#include "format/split/skeleton.h"
#include "index/identify.h"

static void identify_file(struct extent file)
{
    struct sniffed sniffed;
    REQUIRE_OK(sniff_extent(file, &sniffed));
    struct change added = {.kind = CHANGE_ADD};
    AUTO_TEXTS struct texts problems = {0};
    dbgfs_error_free(identify(sniffed.content, file, &added, &problems));
    dbgfs_file_clear(&added.file);
    texts_clear(&added.texts);
}

static void read_links(const struct elf *elf)
{
    AUTO_FREE char *name = NULL;
    dbgfs_error_free(debuglink_read(elf, &name, &(uint32_t){0}));
    AUTO_DYNAMIC struct dynamic dynamic = {0};
    dbgfs_error_free(dynamic_read(elf, &dynamic));
    CLEANUP(plt_clear) struct plt plt = {0};
    if (worked(plt_read(elf->file, &plt)))
        VECTOR_EACH(stub, &plt)
            plt_find(&plt, stub->range.start);
}

static void read_core(const struct elf *elf, struct extent other)
{
    AUTO_CORE struct core core = {0};
    AUTO_ELF struct elf candidate = {0};
    enum page_match match;
    if (worked(core_read(elf, &core)) && worked(elf_open(other, &candidate)))
        VECTOR_EACH(module, &core.modules)
            dbgfs_error_free(core_match_pages(elf, module, &candidate, &match));
}

/* As for the ready form, which must open and hold no script. */
static void write_copy(const struct elf *elf)
{
    AUTO_ELF_OUTPUT struct elf_output output = {0};
    if (!worked(elf_output_copy(elf, &output)))
        return;
    elf_output_remove(&output, ".debug_gdb_scripts");
    if (debuglink_leads_astray(elf))
        elf_output_remove(&output, ".gnu_debuglink");
    AUTO_SKELETONS struct skeletons skeletons = {0};
    dbgfs_error_free(skeletons_read(elf, &skeletons));
    VECTOR_EACH(skeleton, &skeletons)
        dbgfs_error_free(skeleton_rename(&output, skeleton, "renamed.dwo"));
    AUTO_CLOSE int fd = scratch_file();
    if (!worked(elf_output_write(&output, fd)))
        return;
    AUTO_ELF struct elf copy = {0};
    REQUIRE_OK(elf_open(scratch_contents(fd), &copy));
    REQUIRE(!elf_find(&copy, ".debug_gdb_scripts"));
    REQUIRE(!debuglink_leads_astray(&copy));
}

void fuzz(const struct parts *input)
{
    identify_file(input->files[0]);
    AUTO_ELF struct elf elf = {0};
    if (!worked(elf_open(input->files[0], &elf)))
        return;
    read_links(&elf);
    if (elf.type == ET_CORE)
        read_core(&elf, input->files[1]);
    else
        write_copy(&elf);
}
