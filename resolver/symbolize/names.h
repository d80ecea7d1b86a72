/* Turning the names in a file into text for people. */
#pragma once

#include "base/file.h"

/* Appends `name`, demangled if it is a C++ or Rust name. A symbol's "@version" stays. */
void append_demangled(struct buffer *text, const char *name);

/* Appends the bytes as UTF-8, with "\xNN" for control characters and for what is not UTF-8. */
void append_printable(struct buffer *text, const uint8_t *bytes, size_t size);
