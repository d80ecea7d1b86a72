/* The text for the addresses of a trace, kept because the same few come again and again. */
#pragma once

#include "format/gsym/number_map.h"
#include "symbolize/symbolizer.h"

enum address_role {
    ROLE_FUNCTION, /* "f" */
    ROLE_CALLER,   /* "g (a.c:12)" */
    ROLE_COUNT,
};

struct trace_names {
    struct symbolizer *symbolizer;
    uint64_t slide; /* From the file's addresses to those of this run. */
    struct buffer texts;
    struct number_map spans[ROLE_COUNT]; /* By address: an offset in `texts`, and a size. */
};

/* Appends the text for an address of this run. One that is unknown stays as hex. */
struct dbgfs_error *trace_names_append(struct trace_names *names, enum address_role role,
                                       uint64_t address, struct buffer *out);

void trace_names_set_slide(struct trace_names *names, uint64_t slide);

/* Frees what is kept. */
void trace_names_forget(struct trace_names *names);
