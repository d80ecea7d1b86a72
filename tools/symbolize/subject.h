/* The program that `symbolize` and `trace` are about, and its symbolizer. */
#pragma once

#include "command.h"
#include "symbolize/stream.h"
#include "symbolize/symbolizer.h"

enum {
    KEY_ARCHITECTURE = 0x2000
};

#define ARCHITECTURE_OPTION                                                                        \
    {                                                                                              \
        "arch", KEY_ARCHITECTURE, "NAME", 0, "Take this slice of a universal Mach-O file", 0       \
    }

struct subject {
    struct dbgfs_file program; /* Has no roles if only an ID was given. */
    struct dbgfs_file symbols;
    struct dbgfs_blob *gsym;
    struct dbgfs_blob *code; /* The program's bytes, if the symbolizer was given them. */
    struct symbolizer *symbolizer;
};

/* `word` is a path or a build ID. Clear `subject`, which starts zeroed, either way. */
struct dbgfs_error *subject_open(struct dbgfs_resolver *resolver, const char *word,
                                 const char *architecture, struct name_style style,
                                 struct subject *subject);

/* For a module of a crash log. The file at `path`, which may be NULL, counts if it has this ID. */
struct dbgfs_error *subject_find_module(struct dbgfs_resolver *resolver, const struct dbgfs_id *id,
                                        const char *path, struct subject *subject);

void subject_clear(struct subject *subject);
#define AUTO_SUBJECT CLEANUP(subject_clear)

/* Says each warning, after `name` unless that is NULL. */
struct warning_sink warnings_about(const char *name);
