/* Which scripts gdb runs for the libraries of a sysroot. */
#pragma once

#include "base/text.h"

/* Adds the options that give the libraries in `tree` this machine's pretty-printers. */
void auto_load_host_printers(const char *tree, struct texts *options);

/* Adds those that take `tree` out of the safe path. They go after those of `debugger_point`. */
void auto_load_distrust(const char *tree, struct texts *options);
