/* Turning the names in a file into text for people. */
#pragma once

#include "base/printable.h"

/* Appends `name`, demangled if it is a C++ or Rust name. A symbol's "@version" stays. */
void append_demangled(struct buffer *text, const char *name);
