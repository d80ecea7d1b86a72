#include "sample.h"

#include "format/sniff.h"
#include "unpack/stream.h"

enum {
    SIZE = 700000
};

static const char *const compressors[] = {
    "gzip", "zstd", "xz -0", "xz -0 --block-size=50000", "bzip2", "lz4", "xz --format=lzma"};

static struct stream *open_stream(struct extent file)
{
    struct sniffed sniffed;
    assert_ok(sniff_extent(file, &sniffed));
    assert_int_equal(sniffed.content, CONTENT_COMPRESSED);
    return stream_open(file, sniffed.codec);
}

static struct dbgfs_error *decode(const char *path, struct buffer *bytes)
{
    struct extent file = fixture_open(path);
    struct stream *stream = open_stream(file);
    struct dbgfs_error *error = NULL;
    const uint8_t *piece = NULL;
    for (size_t size = 0; !(error = stream_peek(stream, &piece, &size)) && size > 0;) {
        buffer_append(bytes, piece, size);
        stream_consume(stream, size);
    }
    stream_close(stream);
    close(file.fd);
    return error;
}

static void joined_streams_decode_whole(void **state)
{
    (void)state;
    sample_noise("plain", SIZE, 1);
    for (size_t i = 0; i < COUNT_OF(compressors); i++) {
        const bool joins = !strstr(compressors[i], "lzma");
        shell("%s -c <plain >one && cat one %s >packed", compressors[i], joins ? "one" : "");
        AUTO_BUFFER struct buffer bytes = {0};
        assert_ok(decode("packed", &bytes));
        fixture_write("decoded", bytes.items, bytes.count);
        shell("cat plain %s | cmp - decoded", joins ? "plain" : "");
    }
}

static void gzip_header_with_a_long_extra_field_and_a_name_is_skipped(void **state)
{
    (void)state;
    sample_noise("plain", SIZE, 5);
    shell("{ printf '\\037\\213\\010\\014\\0\\0\\0\\0\\0\\003\\0\\010' && "
          "head -c 2048 /dev/zero && printf 'name\\0' && gzip <plain | tail -c +11; } >packed");
    shell("gzip -t <packed");
    AUTO_BUFFER struct buffer bytes = {0};
    assert_ok(decode("packed", &bytes));
    fixture_write("decoded", bytes.items, bytes.count);
    shell("cmp plain decoded");
}

static void cut_stream_says_that_it_is_truncated(void **state)
{
    (void)state;
    sample_noise("plain", SIZE, 2);
    for (size_t i = 0; i < COUNT_OF(compressors); i++) {
        shell("%s -c <plain >packed && truncate -s -1000 packed", compressors[i]);
        AUTO_BUFFER struct buffer bytes = {0};
        assert_fails(decode("packed", &bytes), DBGFS_TRUNCATED, "truncated");
    }
}

static void changed_byte_is_never_missed(void **state)
{
    (void)state;
    sample_noise("plain", SIZE, 3);
    for (size_t i = 0; i < COUNT_OF(compressors); i++) {
        shell("%s -c <plain >packed && printf '\\0\\377' | dd of=packed bs=1 seek=100000 "
              "conv=notrunc status=none",
              compressors[i]);
        AUTO_BUFFER struct buffer bytes = {0};
        struct dbgfs_error *error = decode("packed", &bytes);
        assert_true(dbgfs_error_is_damage(error));
        dbgfs_error_free(error);
    }
}

static void skipping_lands_on_the_right_byte(void **state)
{
    (void)state;
    sample_noise("plain", SIZE, 4);
    shell("xz -0 --block-size=50000 -k plain");
    AUTO_BUFFER struct buffer plain = {0};
    assert_ok(file_load("plain", &plain));
    struct extent file = fixture_open("plain.xz");
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct stream *stream = open_stream(file);
        for (uint64_t random = seed, at = 0; (at += seeded_random(&random) % 200000) < SIZE;) {
            const uint8_t *bytes = NULL;
            size_t size = 0;
            assert_ok(stream_skip_to(stream, at));
            assert_ok(stream_peek(stream, &bytes, &size));
            assert_true(size > 0 && memcmp(bytes, plain.items + at, size) == 0);
            assert_int_equal(stream_restart_point(stream, at), at / 50000 * 50000);
        }
        stream_close(stream);
    }
    close(file.fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(joined_streams_decode_whole),
        SCRATCH_TEST(gzip_header_with_a_long_extra_field_and_a_name_is_skipped),
        SCRATCH_TEST(cut_stream_says_that_it_is_truncated),
        SCRATCH_TEST(changed_byte_is_never_missed),
        SCRATCH_TEST(skipping_lands_on_the_right_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
