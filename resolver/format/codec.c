#include "format/codec.h"

#include <bzlib.h>
#include <inttypes.h>
#include <isa-l/igzip_lib.h>
#include <lz4frame.h>
#include <lzma.h>
#include <string.h>
#include <sys/param.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    FIRST_INPUT_SIZE = 1 << 10, /* As large as the header of an xz block may be. */
    INPUT_SIZE = 128 << 10,
    POUR_SIZE = 256 << 10,
    MAX_WINDOW_LOG = 31, /* zstd --long=31, and more than the 1.5 GiB that xz allows. */
};

#define MAX_WINDOW_SIZE (UINT64_C(1) << MAX_WINDOW_LOG)

enum step {
    STEP_MORE,
    STEP_END, /* Of a member, frame, stream or block, whose checksum held. */
    STEP_CORRUPT,
    STEP_CHECKSUM,
    STEP_WINDOW, /* It is past the limit. */
};

struct window {
    uint8_t *at;
    size_t left;
};

struct decoder {
    struct segment segment;
    uint64_t input_read;
    struct buffer input_buffer; /* It grows, since thousands of headers may be read in a row. */
    struct window input;
    enum step last_step;
    bool ended;
    bool started; /* The library's state is set up for the current frame. */

    struct inflate_state *inflate;
    struct isal_gzip_header gzip_header;
    ZSTD_DStream *zstd;
    lzma_stream xz;
    lzma_block xz_block;
    bz_stream bzip2;
    LZ4F_dctx *lz4;
};

static void window_leave(struct window *window, size_t left)
{
    window->at += window->left - left;
    window->left = left;
}

static enum step step_inflate(struct decoder *decoder, struct window *output)
{
    if (!decoder->inflate)
        decoder->inflate = memory_allocate(sizeof *decoder->inflate);
    struct inflate_state *state = decoder->inflate;
    if (!decoder->started) {
        isal_inflate_init(state);
        decoder->gzip_header = (struct isal_gzip_header){0};
        const enum codec codec = decoder->segment.codec;
        state->crc_flag = codec == CODEC_GZIP   ? ISAL_GZIP
                          : codec == CODEC_ZLIB ? ISAL_ZLIB
                                                : ISAL_DEFLATE;
    }
    state->next_in = decoder->input.at;
    state->avail_in = (uint32_t)decoder->input.left;
    state->next_out = output->at;
    state->avail_out = (uint32_t)MIN(output->left, UINT32_MAX);
    /* isal_inflate itself forgets which fields a header has when that spans two inputs. */
    int result = state->crc_flag == ISAL_GZIP && !state->wrapper_flag
                     ? isal_read_gzip_header(state, &decoder->gzip_header)
                     : ISAL_DECOMP_OK;
    if (result == ISAL_DECOMP_OK)
        result = isal_inflate(state);
    /* After a distance that reaches too far back, ISA-L 2.30 leaves this count below zero. */
    window_leave(&decoder->input, MIN(state->avail_in, decoder->input.left));
    window_leave(output, output->left - (size_t)(state->next_out - output->at));
    if (result == ISAL_INCORRECT_CHECKSUM)
        return STEP_CHECKSUM;
    if (result != ISAL_DECOMP_OK && result != ISAL_END_INPUT)
        return STEP_CORRUPT;
    return state->block_state == ISAL_BLOCK_FINISH ? STEP_END : STEP_MORE;
}

static enum step step_zstd(struct decoder *decoder, struct window *output)
{
    if (!decoder->zstd) {
        decoder->zstd = memory_check(ZSTD_createDStream());
        ZSTD_DCtx_setParameter(decoder->zstd, ZSTD_d_windowLogMax, MAX_WINDOW_LOG);
    }
    ZSTD_inBuffer in = {decoder->input.at, decoder->input.left, 0};
    ZSTD_outBuffer out = {output->at, output->left, 0};
    const size_t result = ZSTD_decompressStream(decoder->zstd, &out, &in);
    window_leave(&decoder->input, in.size - in.pos);
    window_leave(output, out.size - out.pos);
    if (ZSTD_getErrorCode(result) == ZSTD_error_checksum_wrong)
        return STEP_CHECKSUM;
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
        return STEP_WINDOW;
    if (ZSTD_isError(result))
        return STEP_CORRUPT;
    return result == 0 ? STEP_END : STEP_MORE;
}

static lzma_ret start_xz_block(struct decoder *decoder)
{
    lzma_filter filters[LZMA_FILTERS_MAX + 1];
    lzma_block *block = &decoder->xz_block;
    if (decoder->input.left == 0)
        return LZMA_DATA_ERROR;
    *block = (lzma_block){.version = 1,
                          .check = (lzma_check)decoder->segment.xz_check,
                          .filters = filters,
                          .header_size = lzma_block_header_size_decode(decoder->input.at[0])};
    if (block->header_size > decoder->input.left ||
        lzma_block_header_decode(block, NULL, decoder->input.at) != LZMA_OK)
        return LZMA_DATA_ERROR;
    window_leave(&decoder->input, decoder->input.left - block->header_size);
    block->uncompressed_size = decoder->segment.output_size;
    const lzma_ret result = lzma_raw_decoder_memusage(filters) > MAX_WINDOW_SIZE
                                ? LZMA_MEMLIMIT_ERROR
                                : lzma_block_decoder(&decoder->xz, block);
    lzma_filters_free(filters, NULL);
    block->filters = NULL;
    return result;
}

static lzma_ret start_xz(struct decoder *decoder)
{
    if (decoder->segment.codec == CODEC_XZ_BLOCK)
        return start_xz_block(decoder);
    if (decoder->segment.codec == CODEC_LZMA)
        return lzma_alone_decoder(&decoder->xz, MAX_WINDOW_SIZE);
    return lzma_stream_decoder(&decoder->xz, MAX_WINDOW_SIZE, 0);
}

static enum step step_xz(struct decoder *decoder, struct window *output)
{
    lzma_stream *xz = &decoder->xz;
    const bool is_block = decoder->segment.codec == CODEC_XZ_BLOCK;
    const lzma_ret start = decoder->started ? LZMA_OK : start_xz(decoder);
    if (start != LZMA_OK)
        return start == LZMA_MEMLIMIT_ERROR ? STEP_WINDOW : STEP_CORRUPT;
    xz->next_in = decoder->input.at;
    xz->avail_in = decoder->input.left;
    xz->next_out = output->at;
    xz->avail_out = output->left;
    const lzma_ret result = lzma_code(xz, LZMA_RUN);
    window_leave(&decoder->input, xz->avail_in);
    window_leave(output, xz->avail_out);
    if (result == LZMA_STREAM_END)
        return STEP_END;
    if (result == LZMA_OK || result == LZMA_BUF_ERROR)
        return STEP_MORE;
    if (result == LZMA_MEMLIMIT_ERROR)
        return STEP_WINDOW;
    /* liblzma has one code for both. Only a block's known size shows that it failed midway. */
    return is_block && xz->total_out < decoder->segment.output_size ? STEP_CORRUPT : STEP_CHECKSUM;
}

static enum step step_bzip2(struct decoder *decoder, struct window *output)
{
    bz_stream *bzip2 = &decoder->bzip2;
    if (!decoder->started) {
        BZ2_bzDecompressEnd(bzip2);
        BZ2_bzDecompressInit(bzip2, 0, 0);
        memory_check(bzip2->state);
    }
    bzip2->next_in = (char *)decoder->input.at;
    bzip2->avail_in = (unsigned)decoder->input.left;
    bzip2->next_out = (char *)output->at;
    bzip2->avail_out = (unsigned)MIN(output->left, UINT32_MAX);
    const int result = BZ2_bzDecompress(bzip2);
    window_leave(&decoder->input, bzip2->avail_in);
    window_leave(output, output->left - (size_t)((uint8_t *)bzip2->next_out - output->at));
    if (result == BZ_STREAM_END)
        return STEP_END;
    return result == BZ_OK ? STEP_MORE : STEP_CHECKSUM;
}

static enum step step_lz4(struct decoder *decoder, struct window *output)
{
    if (!decoder->lz4) {
        LZ4F_createDecompressionContext(&decoder->lz4, LZ4F_VERSION);
        memory_check(decoder->lz4);
    }
    size_t taken = decoder->input.left;
    size_t made = output->left;
    const size_t result =
        LZ4F_decompress(decoder->lz4, output->at, &made, decoder->input.at, &taken, NULL);
    if (LZ4F_isError(result))
        return STEP_CHECKSUM; /* The stable interface does not tell the causes apart. */
    window_leave(&decoder->input, decoder->input.left - taken);
    window_leave(output, output->left - made);
    return result == 0 ? STEP_END : STEP_MORE;
}

static const struct {
    const char *name;
    enum step (*step)(struct decoder *decoder, struct window *output);
    /* Whether a byte after a frame starts another; anything else there is ignored. */
    const char *first_bytes;
} codecs[] = {
    [CODEC_ZLIB] = {"zlib", step_inflate, ""},
    [CODEC_DEFLATE] = {"deflate", step_inflate, ""},
    [CODEC_GZIP] = {"gzip", step_inflate, "\x1f"},
    [CODEC_ZSTD] = {"zstd", step_zstd, "\x28PQRSTUVWXYZ[\\]^_"},
    [CODEC_XZ] = {"xz", step_xz, "\xfd"},
    [CODEC_LZMA] = {"lzma", step_xz, ""},
    [CODEC_BZIP2] = {"bzip2", step_bzip2, "B"},
    [CODEC_LZ4] = {"lz4", step_lz4, "\x04PQRSTUVWXYZ[\\]^_"},
    [CODEC_XZ_BLOCK] = {"xz", step_xz, ""},
};

struct decoder *decoder_create(const struct segment *segment)
{
    struct decoder *decoder = NEW(struct decoder);
    decoder->segment = *segment;
    VECTOR_RESERVE(&decoder->input_buffer, FIRST_INPUT_SIZE);
    decoder->input.at = decoder->input_buffer.items;
    return decoder;
}

void decoder_destroy(struct decoder *decoder)
{
    free(decoder->inflate);
    ZSTD_freeDStream(decoder->zstd);
    lzma_end(&decoder->xz);
    BZ2_bzDecompressEnd(&decoder->bzip2);
    LZ4F_freeDecompressionContext(decoder->lz4);
    buffer_clear(&decoder->input_buffer);
    free(decoder);
}

uint64_t decoder_input_left(const struct decoder *decoder)
{
    return decoder->segment.input.size - decoder->input_read + decoder->input.left;
}

static struct dbgfs_error *refill(struct decoder *decoder)
{
    if (decoder->input.left > 0)
        return NULL;
    const struct segment *segment = &decoder->segment;
    /* Often only a header is wanted, and ISA-L decodes all the input that it is given. */
    const size_t step = MIN(FIRST_INPUT_SIZE + 4 * decoder->input_read, INPUT_SIZE);
    size_t size = MIN(decoder_input_left(decoder), step);
    VECTOR_RESERVE(&decoder->input_buffer, size);
    uint8_t *bytes = decoder->input.at = decoder->input_buffer.items;
    TRY(segment->pull ? segment->pull(segment->context, bytes, size, &size)
                      : extent_read(segment->input, decoder->input_read, bytes, size));
    decoder->input.left = size;
    decoder->input_read += size;
    return NULL;
}

static struct dbgfs_error *advance(struct decoder *decoder, struct window *output)
{
    const __typeof__(codecs[0]) *codec = &codecs[decoder->segment.codec];
    TRY(refill(decoder));
    if (decoder->last_step == STEP_END) {
        decoder->last_step = STEP_MORE;
        decoder->ended = decoder->input.left == 0 || !memchr(codec->first_bytes, *decoder->input.at,
                                                             strlen(codec->first_bytes));
        return NULL;
    }

    const size_t before = decoder->input.left + output->left;
    /* A library that has failed is in no state to go on. */
    if (decoder->last_step == STEP_MORE)
        decoder->last_step = codec->step(decoder, output);
    const enum step step = decoder->last_step;
    decoder->started = step != STEP_END;
    const struct extent input = decoder->segment.input;
    const uint64_t offset = input.offset + input.size - decoder_input_left(decoder);
    if (step == STEP_CHECKSUM)
        return dbgfs_error_new(DBGFS_CHECKSUM, "%s checksum fails at byte %" PRIu64, codec->name,
                               offset);
    if (step == STEP_CORRUPT)
        return dbgfs_error_new(DBGFS_CORRUPT, "%s data is corrupt near byte %" PRIu64, codec->name,
                               offset);
    if (step == STEP_WINDOW)
        return dbgfs_error_new(DBGFS_LIMIT, "%s data needs a window of over 2 GiB", codec->name);
    if (step == STEP_MORE && decoder->input.left + output->left == before)
        return dbgfs_error_new(DBGFS_TRUNCATED, "%s data is truncated at byte %" PRIu64,
                               codec->name, offset);
    return NULL;
}

struct dbgfs_error *decoder_read(struct decoder *decoder, void *output, size_t capacity,
                                 size_t *size)
{
    struct window window = {output, capacity};
    struct dbgfs_error *error = NULL;
    while (!error && window.left > 0 && !decoder->ended)
        error = advance(decoder, &window);
    *size = capacity - window.left;
    return error;
}

struct dbgfs_error *segment_pour(const struct segment *segment, uint64_t size, byte_sink *sink,
                                 void *context)
{
    AUTO(decoder_destroy) struct decoder *decoder = decoder_create(segment);
    const size_t capacity = size < POUR_SIZE ? size + 1 : POUR_SIZE;
    AUTO_FREE void *piece = memory_allocate(capacity);
    uint64_t total = 0;
    for (size_t got = capacity; got == capacity;) {
        struct dbgfs_error *error = decoder_read(decoder, piece, capacity, &got);
        if (error && error->code == DBGFS_TRUNCATED)
            error->code = DBGFS_CORRUPT; /* No part of it is of use. */
        TRY(error);
        total += got;
        if (total > size)
            break;
        TRY(sink(context, piece, got));
    }
    if (total != size)
        return dbgfs_error_new(DBGFS_CORRUPT, "does not inflate to the stated %" PRIu64 " bytes",
                               size);
    return NULL;
}
