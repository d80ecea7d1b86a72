/*
 * Look-up in a GSYM from any writer. It holds the index and a bounded cache in memory, and reads
 * the rest as it is needed, so damage may show in any call. One thread at a time may use a reader.
 */
#pragma once

#include "format/gsym/gsym.h"
#include "format/gsym/record.h"

struct gsym_reader;

/* `file` must outlive the reader. */
struct dbgfs_error *gsym_reader_open(struct extent file, struct gsym_reader **result);
void gsym_reader_close(struct gsym_reader *reader);
DEFINE_AUTO(struct gsym_reader, gsym_reader_close)

const struct gsym_header *gsym_reader_header(const struct gsym_reader *reader);

/* How many bytes of decoded records to keep. */
void gsym_reader_set_cache_limit(struct gsym_reader *reader, size_t size);

/* Replaces `frames` by those at `address`, innermost first; by none if nothing is known. */
struct dbgfs_error *gsym_find(struct gsym_reader *reader, uint64_t address,
                              struct gsym_frames *frames);

/* Replaces `names` by the other names of the function that gsym_find uses for `address`. */
struct dbgfs_error *gsym_find_aliases(struct gsym_reader *reader, uint64_t address,
                                      struct gsym_frames *names);

/* The start of the first function of this name from `lowest` on, by a scan. Else DBGFS_ABSENT. */
struct dbgfs_error *gsym_find_function(struct gsym_reader *reader, const char *name,
                                       uint64_t lowest, uint64_t *address);

/* These replace `text` by a string, whose NUL is not counted. */
struct dbgfs_error *gsym_read_name(struct gsym_reader *reader, uint32_t name, struct buffer *text);
struct dbgfs_error *gsym_read_path(struct gsym_reader *reader, uint32_t file, struct buffer *text);
