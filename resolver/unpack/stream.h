/* The decoded bytes of a compressed file, in order. Other threads decode ahead of the reader. */
#pragma once

#include "format/codec.h"

struct stream;

struct stream *stream_open(struct extent file, enum codec codec);
void stream_close(struct stream *stream);

/* Gives the next bytes, valid until the next call, or none at the end. A failure repeats. */
struct dbgfs_error *stream_peek(struct stream *stream, const uint8_t **bytes, size_t *size);
/* Moves past bytes that were peeked at. */
void stream_consume(struct stream *stream, size_t size);

/* Moves on to `offset`, or to the end. Whole blocks before it are not decoded. */
struct dbgfs_error *stream_skip_to(struct stream *stream, uint64_t offset);

/* Says that reading will probably stop at `offset`, so that no block after it is decoded ahead. */
void stream_expect_end(struct stream *stream, uint64_t offset);

uint64_t stream_position(const struct stream *stream);

/* How many blocks it decodes at once. */
size_t stream_width(const struct stream *stream);

/* The last place at or before `offset` where decoding can start. */
uint64_t stream_restart_point(const struct stream *stream, uint64_t offset);

/* Gives up on the current block, and moves to the next. False if there is none. */
bool stream_abandon_block(struct stream *stream);

/* Checksums have held for all that was read before this offset. */
uint64_t stream_checked(const struct stream *stream);

/* Whether its codec decodes at about a gigabyte a second. */
bool stream_is_fast(const struct stream *stream);

/* Whether confirming would decode up to `offset` in any case, and soon be done. */
bool stream_confirms_past(const struct stream *stream, uint64_t offset);

/* Decodes on to the checksum of what was read. Unless `always`, not if that is far away. */
struct dbgfs_error *stream_confirm(struct stream *stream, bool always);
