/* The text for the addresses of a trace, kept because the same few come again and again. */
#pragma once

#include "base/number_map.h"
#include "symbolize/symbolizer.h"

#define ANOTHER_BUILD "name the build of the program that wrote this log"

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

struct trace_name {
    const uint8_t *bytes; /* Good until the next call. */
    size_t size;
};

/*
 * The text for an address of this run. One that is unknown stays as hex. A function's address that
 * is in the middle of a function is DBGFS_CORRUPT, since it shows the log to be another build's.
 */
struct dbgfs_error *trace_names_find(struct trace_names *names, enum address_role role,
                                     uint64_t address, struct trace_name *name);
struct dbgfs_error *trace_names_append(struct trace_names *names, enum address_role role,
                                       uint64_t address, struct buffer *out);

void trace_names_set_slide(struct trace_names *names, uint64_t slide);

/* Frees what is kept. */
void trace_names_forget(struct trace_names *names);
