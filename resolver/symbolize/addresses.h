/* Answering addresses as addr2line does, or with one JSON object a line. */
#pragma once

#include "symbolize/stream.h"
#include "symbolize/symbolizer.h"

/* addr2line's -C and -s are the symbolizer's name_style. */
struct address_options {
    bool addresses; /* -a */
    bool functions; /* -f */
    bool inlines;   /* -i */
    bool pretty;    /* -p */
    bool json;      /* Always with the address, functions and inlined frames. */
    bool is_32_bit; /* -a then prints 8 digits. */
    /* Where the file's first byte was in memory. Without one, addresses are the file's own. */
    bool has_load_address;
    uint64_t load_address;
};

/*
 * Each argument or line gets one answer. Text that is not a hex number gets that of an unknown
 * address 0, which perf and other callers of addr2line rely on.
 */
struct dbgfs_error *symbolize_arguments(struct symbolizer *symbolizer,
                                        const struct address_options *options,
                                        const char *const *arguments, size_t count, FILE *output);

/* All answers are written before each wait for input, so it works as a co-process. */
struct dbgfs_error *symbolize_stream(struct symbolizer *symbolizer,
                                     const struct address_options *options,
                                     struct byte_source input, FILE *output);
