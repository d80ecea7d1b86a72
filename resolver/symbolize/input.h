/* The text in a file or a pipe, which may be compressed. */
#pragma once

#include "symbolize/stream.h"

struct input;

/* "-" is standard input. Reads nothing yet. */
struct dbgfs_error *input_open(const char *path, struct input **result);
void input_close(struct input *input);
DEFINE_AUTO(struct input, input_close)

/* For messages. */
const char *input_name(const struct input *input);

/* Uncompressed text is passed on as it arrives. */
struct byte_source input_source(struct input *input);
