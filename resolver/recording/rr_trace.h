/* What the names of the files in an rr trace tell. */
#pragma once

#include "base/text.h"

/* Whether it is rr's copy of a file that the process had mapped. */
bool rr_file_is_mapped(const char *name);

/* Whether `rr pack` has made the trace independent of the machine that recorded it. */
bool rr_trace_is_packed(const struct texts *names);
