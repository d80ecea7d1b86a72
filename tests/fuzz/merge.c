/* A debug file that dwz has made, then any supplementary file. */
#include "fuzz.h"

#include "format/supplement/merge.h"

void fuzz(const struct parts *input)
{
    AUTO_ELF struct elf debug = {0};
    AUTO_ELF struct elf supplement = {0};
    AUTO_ELF_OUTPUT struct elf_output output = {0};
    if (!worked(elf_open(input->files[0], &debug)) || !worked(elf_output_copy(&debug, &output)))
        return;
    const bool has_supplement = worked(elf_open(input->files[1], &supplement));
    if (!worked(supplement_merge(&debug, has_supplement ? &supplement : NULL, &output)))
        return;
    AUTO_CLOSE int fd = scratch_file();
    dbgfs_error_free(elf_output_write(&output, fd));
}
