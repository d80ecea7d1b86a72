/* The functions of ISA-L that dbgfs calls, on zlib: Debian has no static ISA-L. */
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdalign.h>
#include <stddef.h>
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

enum {
    GZIP_WRAPPER = 16, /* Added to the window's bits. */
    ARENA_SIZE = 48 << 10,
};

/* ISA-L has no call that frees a state, so all of zlib's memory lies in that state's buffer. */
struct inflater {
    z_stream stream;
    size_t used;
    alignas(max_align_t) uint8_t arena[ARENA_SIZE];
};

_Static_assert(sizeof(struct inflater) + alignof(struct inflater) <=
                   sizeof((struct inflate_state *)NULL)->tmp_out_buffer,
               "zlib's state must fit in ISA-L's");

static struct inflater *inflater_of(struct inflate_state *state)
{
    uint8_t *buffer = state->tmp_out_buffer;
    return (struct inflater *)(buffer + -(uintptr_t)buffer % alignof(struct inflater));
}

static void *allocate(void *context, unsigned count, unsigned size)
{
    struct inflater *inflater = context;
    const size_t wanted = roundup((size_t)count * size, alignof(max_align_t));
    if (wanted > ARENA_SIZE - inflater->used)
        return NULL;
    inflater->used += wanted;
    return inflater->arena + inflater->used - wanted;
}

static void keep(void *context, void *memory)
{
    (void)context, (void)memory;
}

void isal_inflate_init(struct inflate_state *state)
{
    struct inflater *inflater = inflater_of(state);
    inflater->stream = (z_stream){.zalloc = allocate, .zfree = keep, .opaque = inflater};
    inflater->used = 0;
    state->block_state = ISAL_BLOCK_NEW_HDR;
    state->wrapper_flag = 0;
}

/* zlib reads the header along with the data. */
int isal_read_gzip_header(struct inflate_state *state, struct isal_gzip_header *gz_hdr)
{
    (void)gz_hdr;
    state->wrapper_flag = 1;
    return ISAL_DECOMP_OK;
}

int isal_inflate(struct inflate_state *state)
{
    z_stream *stream = &inflater_of(state)->stream;
    const int window = state->crc_flag == ISAL_DEFLATE
                           ? -MAX_WBITS
                           : MAX_WBITS + (state->crc_flag == ISAL_GZIP ? GZIP_WRAPPER : 0);
    if (!stream->state && inflateInit2(stream, window) != Z_OK)
        return ISAL_INVALID_STATE;
    stream->next_in = state->next_in;
    stream->avail_in = state->avail_in;
    stream->next_out = state->next_out;
    stream->avail_out = state->avail_out;
    const int result = inflate(stream, Z_NO_FLUSH);
    state->next_in = stream->next_in;
    state->avail_in = stream->avail_in;
    state->next_out = stream->next_out;
    state->avail_out = stream->avail_out;
    if (result == Z_STREAM_END)
        state->block_state = ISAL_BLOCK_FINISH;
    if (result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR)
        return ISAL_DECOMP_OK;
    return stream->msg && strcmp(stream->msg, "incorrect data check") == 0 ? ISAL_INCORRECT_CHECKSUM
                                                                           : ISAL_INVALID_BLOCK;
}

uint32_t crc32_gzip_refl(uint32_t init_crc, const unsigned char *buf, uint64_t len)
{
    return len ? (uint32_t)crc32_z(init_crc, buf, len) : init_crc;
}
