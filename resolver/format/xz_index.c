#include "format/xz_index.h"

#include <lzma.h>
#include <sys/param.h>

enum {
    MAX_INDEX_MEMORY = 16 << 20 /* A million blocks. */
};

static struct dbgfs_error *decode(struct extent file, lzma_index **index)
{
    CLEANUP(lzma_end) lzma_stream xz = LZMA_STREAM_INIT;
    uint8_t bytes[8192];
    uint64_t at = 0;
    lzma_ret result = lzma_file_info_decoder(&xz, index, MAX_INDEX_MEMORY, file.size);
    while (result == LZMA_OK || result == LZMA_SEEK_NEEDED) {
        if (result == LZMA_SEEK_NEEDED)
            at = xz.seek_pos;
        if (result == LZMA_SEEK_NEEDED || xz.avail_in == 0) {
            xz.next_in = bytes;
            xz.avail_in = MIN(file.size - at, sizeof bytes);
            TRY(extent_read(file, at, bytes, xz.avail_in));
            at += xz.avail_in;
        }
        result = lzma_code(&xz, LZMA_RUN);
    }
    return result == LZMA_STREAM_END ? NULL : dbgfs_error_new(DBGFS_CORRUPT, "no xz index");
}

struct dbgfs_error *xz_index_read(struct extent file, struct segments *blocks)
{
    lzma_index *index = NULL;
    TRY(decode(file, &index));
    lzma_index_iter item;
    lzma_index_iter_init(&item, index);
    while (!lzma_index_iter_next(&item, LZMA_INDEX_ITER_NONEMPTY_BLOCK)) {
        struct segment block = {.codec = CODEC_XZ_BLOCK,
                                .input = file,
                                .output_size = item.block.uncompressed_size,
                                .output_offset = item.block.uncompressed_file_offset,
                                .xz_check = item.stream.flags->check};
        block.input.offset += item.block.compressed_file_offset;
        block.input.size = item.block.total_size;
        VECTOR_PUSH(blocks, block);
    }
    lzma_index_end(index, NULL);
    return NULL;
}
