/*
 * Linkers leave the DWARF of a discarded section in place, as if the section were at address 0.
 * That may cover real code: in firmware, or where the section is longer than the file's headers.
 */
#pragma once

#include "format/gsym/unit_code.h"

/* Takes the lines and the functions of discarded sections out of the units. */
void drop_discarded_code(const struct image *image, struct unit_codes *units);
