/*
 * Addresses to frames, from a GSYM. All text is UTF-8 that is safe to print, and is good until the
 * next look-up. Errors name the file. One thread at a time may use a symbolizer.
 */
#pragma once

#include "base/file.h"

struct name_style {
    bool demangle;
    bool base_names; /* Of source files. */
};

struct source_frame {
    const char *function; /* NULL if unknown. */
    const char *file;     /* NULL if unknown. */
    uint32_t line;        /* 0 if unknown. */
};

struct source_frames {
    const struct source_frame *items;
    size_t count;
    uint32_t offset; /* Of the address in the outermost function, or 0 if that is unknown. */
};

struct symbolizer;

/* `gsym` must outlive the symbolizer. `name` is for messages. */
struct dbgfs_error *symbolizer_open(struct extent gsym, const char *name, struct name_style style,
                                    struct symbolizer **result);
void symbolizer_close(struct symbolizer *symbolizer);
DEFINE_AUTO(struct symbolizer, symbolizer_close)

/* Limits what is kept between look-ups, which is otherwise up to 384 MiB. */
void symbolizer_set_cache_limit(struct symbolizer *symbolizer, size_t size);

/* Names the PLT stubs of this ELF file, which must outlive the symbolizer, as "puts@plt". */
void symbolizer_set_program(struct symbolizer *symbolizer, struct extent program);

/* The address that the program was linked to load at: 0 for most ELF files. */
uint64_t symbolizer_base_address(const struct symbolizer *symbolizer);

/* The frames at an address of the file, innermost first; none if nothing is known. */
struct dbgfs_error *symbolizer_find(struct symbolizer *symbolizer, uint64_t address,
                                    struct source_frames *frames);

/* The other names of the outermost function there: aliases, and functions folded into it. */
struct dbgfs_error *symbolizer_find_aliases(struct symbolizer *symbolizer, uint64_t address,
                                            struct source_frames *names);

/* The start of the first function with this linkage name from `lowest` on, or DBGFS_ABSENT. */
struct dbgfs_error *symbolizer_find_function(struct symbolizer *symbolizer, const char *name,
                                             uint64_t lowest, uint64_t *address);
