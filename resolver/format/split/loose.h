/* The sections of a .dwo file in memory: the form that units take between files. */
#pragma once

#include "format/dwarf/sections.h"
#include "format/elf_write.h"

/*
 * Loads a loose file or an object, inflated, joined and mended, reusing the memory of `sections`.
 * Clear them either way.
 */
struct dbgfs_error *loose_load(const struct elf *elf, struct dwarf_sections *sections);

/* Moves the sections that are not empty to `output`. */
void loose_move(struct dwarf_sections *sections, struct elf_output *output);
