/*
 * Reading the log that a -finstrument-functions hook writes, such as examples/trace_hook.c:
 *
 *     ADDRESS_OF_MAIN 0x55d0c0de1149
 *     e <thread> <function> <caller>
 *     x <thread> <function> <caller>
 *
 * Numbers are hex, with or without "0x", or "(nil)". A further ADDRESS_OF_MAIN starts another run.
 */
#pragma once

#include "symbolize/stream.h"
#include "symbolize/symbolizer.h"

enum trace_format {
    TRACE_TREE,   /* "[thread] Enter f, called from g (a.c:12)" and "[thread] Exit f", indented. */
    TRACE_COUNTS, /* "calls function", the most called first. */
    TRACE_FOLDED, /* "main;g;f calls", for flame graphs. A stack may come more than once. */
};

struct trace_options {
    enum trace_format format;
    struct warning_sink warnings;
};

/*
 * Memory does not grow with the length of the log, and the symbolizer is given a small cache.
 * Malformed lines are left out; the first few are warned of by number, and once all output is
 * written the result is DBGFS_CORRUPT. A cut-off last line is only a warning. The first address
 * that shows the log to be another build's ends the work with DBGFS_CORRUPT.
 */
struct dbgfs_error *trace_convert(struct symbolizer *symbolizer,
                                  const struct trace_options *options, struct byte_source input,
                                  FILE *output);
