/* An ELF or Mach-O file, then any DWARF package. The GSYM made of them must be sound. */
#include "fuzz.h"

#include "format/gsym/convert.h"
#include "format/gsym/reader.h"

enum {
    SPAN = 512,
    STEP = 7,
};

void fuzz(const struct parts *input)
{
    const struct gsym_inputs inputs = {input->files[0], input->count > 1 ? &input->files[1] : NULL};
    AUTO_CLOSE int fd = scratch_file();
    if (!worked(gsym_convert(&inputs, fd)))
        return;
    struct extent file = scratch_contents(fd);
    struct preloaded copy = {0};
    REQUIRE_OK(extent_preload(&file, &copy));
    struct gsym_reader *reader = NULL;
    REQUIRE_OK(gsym_reader_open(file, &reader));
    uint64_t start = gsym_reader_header(reader)->base_address;
    dbgfs_error_free(gsym_find_function(reader, "main", 0, &start));
    AUTO_VECTOR struct gsym_frames frames = {0};
    for (uint64_t offset = 0; offset < SPAN; offset += STEP)
        REQUIRE_OK(gsym_find(reader, start + offset, &frames));
    gsym_reader_close(reader);
    buffer_clear(&copy.bytes);
}
