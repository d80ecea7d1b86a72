/* Files that hold split units: each is listed and cut, and then all are packed together. */
#include "fuzz.h"

#include "format/split/dwo.h"
#include "format/split/dwp.h"
#include "format/split/units.h"

struct wanted_units {
    VECTOR_FIELDS(struct dwp_unit);
};

static void require_elf(int fd)
{
    AUTO_ELF struct elf elf = {0};
    REQUIRE_OK(elf_open(scratch_contents(fd), &elf));
}

static void cut_units(struct extent file, size_t input, struct wanted_units *wanted)
{
    AUTO_ELF struct elf elf = {0};
    AUTO_SPLIT_UNITS struct split_units units = {0};
    if (!worked(elf_open(file, &elf)) || split_kind_of(&elf) == SPLIT_NONE ||
        !worked(split_units_read(&elf, &units)))
        return;
    AUTO(dwo_source_destroy) struct dwo_source *source = dwo_source_create(&elf);
    VECTOR_EACH(unit, &units) {
        VECTOR_PUSH(wanted, (struct dwp_unit){unit->id, input});
        AUTO_CLOSE int fd = scratch_file();
        if (worked(dwo_write(source, unit->id, fd)))
            require_elf(fd);
    }
}

static struct dbgfs_error *open_input(void *context, size_t input, struct extent *file)
{
    *file = ((const struct parts *)context)->files[input];
    return NULL;
}

static void close_input(void *context, size_t input, struct extent file)
{
    (void)context, (void)input, (void)file;
}

void fuzz(const struct parts *input)
{
    AUTO_VECTOR struct wanted_units wanted = {0};
    for (size_t i = 0; i < input->count; i++)
        cut_units(input->files[i], i, &wanted);
    const struct dwp_request request = {.units = wanted.items,
                                        .count = wanted.count,
                                        .open = open_input,
                                        .close = close_input,
                                        .context = (void *)input};
    AUTO_DWP_REPORT struct dwp_report report = {0};
    AUTO_CLOSE int fd = scratch_file();
    if (worked(dwp_write(&request, fd, &report)))
        require_elf(fd);
}
