/* This machine's pretty-printers, for the libraries that gdb reads from a tree. */
#pragma once

#include "base/text.h"

/* Adds the option that has gdb load them. `tree` needs no quoting. */
void printers_load(const char *tree, struct texts *options);
