/* A filter that annotates the frames of sanitizer reports and Android tombstones. */
#pragma once

#include "dbgfs/id.h"
#include "symbolize/stream.h"
#include "symbolize/symbolizer.h"

struct log_module {
    const struct dbgfs_id *id;
    const char *path; /* As the log has it, or NULL. */
    /* For find_gsym to set. */
    struct extent gsym;
    const char *origin; /* For messages. */
};

struct log_options {
    struct name_style style;
    /*
     * Gives the GSYM of a build, which must stay open until the filter returns. It is called once
     * for each ID. DBGFS_CANCELLED stops the filter; any other error becomes a warning.
     */
    struct dbgfs_error *(*find_gsym)(void *context, struct log_module *module);
    void *context;
    struct warning_sink warnings;
};

/*
 * Copies every line unchanged. After one that has a "(BuildId: ...)" and either "(module+0x12)" or
 * "#00 pc 12", it adds a line for each frame at that offset.
 */
struct dbgfs_error *symbolize_log(const struct log_options *options, struct byte_source input,
                                  FILE *output);
