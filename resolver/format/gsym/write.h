/* Storing a settled layout as a GSYM file, always little-endian. */
#pragma once

#include "format/gsym/layout.h"

/* `layout` has at least one function. `input_size` counts the DWARF and the symbols' names. */
struct dbgfs_error *gsym_write(const struct image *image, struct layout *layout,
                               uint64_t input_size, int fd);
