/* Mending the macros that gcc -g3 writes in a .dwo file. */
#pragma once

#include "format/dwarf/sections.h"

/*
 * gcc leaves every import at offset 0, and in DWARF 4 puts string indexes where offsets belong,
 * which makes gdb drop the whole unit. This writes those strings in place, points each import at
 * its table where their order proves which that is, and drops the rest. Other macros stay as they
 * are.
 */
void macros_mend(struct dwarf_sections *sections);
