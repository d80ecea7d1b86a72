/* Incremental decompressors behind one interface. */
#pragma once

#include "base/file.h"

enum codec {
    CODEC_ZLIB,
    CODEC_DEFLATE,  /* With no header or checksum. */
    CODEC_GZIP,     /* Any number of members. */
    CODEC_ZSTD,     /* Any number of frames. */
    CODEC_XZ,       /* Whole streams. */
    CODEC_LZMA,     /* The format before xz, as in old packages. */
    CODEC_BZIP2,    /* Any number of streams. */
    CODEC_LZ4,      /* Any number of frames. */
    CODEC_XZ_BLOCK, /* One block, found through the index. */
};

/* Compressed bytes that decode on their own. */
struct segment {
    enum codec codec;
    struct extent input;
    uint64_t output_size;   /* For CODEC_XZ_BLOCK. */
    uint64_t output_offset; /* For CODEC_XZ_BLOCK: where it starts in the decoded file. */
    unsigned xz_check;      /* For CODEC_XZ_BLOCK: the stream's kind of checksum. */
    /* If set, gives the input in order, as from a pipe. `input.size` is then only a bound. */
    struct dbgfs_error *(*pull)(void *context, void *bytes, size_t capacity, size_t *size);
    void *context;
};

struct decoder;

struct decoder *decoder_create(const struct segment *segment);
void decoder_destroy(struct decoder *decoder);
DEFINE_AUTO(struct decoder, decoder_destroy)

/*
 * Fills `output`, or sets `*size` to less at the end. On failure `*size` still counts the bytes
 * decoded before it; DBGFS_CHECKSUM says that earlier output is wrong too. Damage repeats.
 */
struct dbgfs_error *decoder_read(struct decoder *decoder, void *output, size_t capacity,
                                 size_t *size);

/* How many bytes of the segment are not decoded yet. */
uint64_t decoder_input_left(const struct decoder *decoder);

/* Passes the output to `sink`. Fails unless it is exactly `size` bytes. */
struct dbgfs_error *segment_pour(const struct segment *segment, uint64_t size, byte_sink *sink,
                                 void *context);
