#include "recording/data_paths.h"
#include "sample.h"

#include "base/parallel.h"
#include "recording/frame_table.h"
#include "recording/seekable.h"

#include <xxhash.h>
#include <zstd.h>

static struct sample sample;
static struct memory_file packed;

static int set_up(void **state)
{
    const int result = scratch_enter(state);
    sample_create(&sample);
    sample_write(&sample, &packed);
    return result;
}

static int tear_down(void **state)
{
    sample_clear(&sample);
    memory_file_clear(&packed);
    return scratch_leave(state);
}

static void assert_holds_the_sample(struct extent file)
{
    AUTO(recording_close) struct recording *recording = NULL;
    assert_ok(recording_open(file, &recording));
    AUTO_BUFFER struct buffer expected = {0};
    AUTO_BUFFER struct buffer json = {0};
    manifest_format(&sample.manifest, &expected);
    manifest_format(recording_manifest(recording), &json);
    assert_int_equal(json.count, expected.count);
    assert_memory_equal(json.items, expected.items, json.count);
    for (size_t i = 0; i < SAMPLE_MEMBERS; i++)
        assert_ok(sample_compare(&sample, recording, i));
}

static void what_was_written_is_read(void **state)
{
    (void)state;
    assert_holds_the_sample(memory_file_extent(&packed));
}

/* Every release must read this file. Never write it anew. */
static void version_1_stays_readable(void **state)
{
    (void)state;
    AUTO_MEMORY_FILE struct memory_file file = {0};
    assert_holds_the_sample(memory_file_load(&file, VERSION_1_RECORDING));
}

static void other_files_are_not_recordings(void **state)
{
    (void)state;
    shell("echo text > text && touch empty && tar --zstd -cf archive text");
    static const char *const paths[] = {"text", "empty", "archive"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        AUTO_MEMORY_FILE struct memory_file file = {0};
        struct recording *recording = NULL;
        struct seekable *seekable = NULL;
        const struct extent extent = memory_file_load(&file, paths[i]);
        assert_fails(recording_open(extent, &recording), DBGFS_ABSENT, "not a recording");
        assert_fails(seekable_open(extent, &seekable), DBGFS_ABSENT, "no zstd seek table");
    }
}

static void truncated_recording_is_read_in_part(void **state)
{
    (void)state;
    struct extent file = memory_file_extent(&packed);
    AUTO_VECTOR struct frame_table table = {0};
    assert_ok(frame_table_read(file, &table));
    file.size -= 1;
    assert_holds_the_sample(file);

    file.size = table.items[3].stored_offset + table.items[3].stored_size - 1;
    AUTO(recording_close) struct recording *recording = NULL;
    assert_ok(recording_open(file, &recording));
    assert_int_equal(recording_member_present(recording, SAMPLE_CORE), 2 * MEMBER_BLOCK_SIZE);
    assert_int_equal(recording_member_present(recording, SAMPLE_PROGRAM), 0);
    uint8_t byte = 0;
    assert_ok(extent_read(recording_member(recording, SAMPLE_CORE), MEMBER_BLOCK_SIZE, &byte, 1));
    assert_int_equal(byte, sample.files[SAMPLE_CORE].bytes.items[MEMBER_BLOCK_SIZE]);
    assert_fails(sample_compare(&sample, recording, SAMPLE_PROGRAM), DBGFS_CORRUPT,
                 "member sysroot/opt/app-1.0: the recording is truncated");

    file.size = table.items[0].stored_size - 1;
    struct recording *refused = NULL;
    assert_fails(recording_open(file, &refused), DBGFS_CORRUPT, "truncated within its manifest");
}

/* Puts sound frames in each other's place, with a seek table to match. */
static void swapped_frames_yield_no_bytes(void **state)
{
    (void)state;
    AUTO_VECTOR struct frame_table table = {0};
    assert_ok(frame_table_read(memory_file_extent(&packed), &table));
    for (size_t first = 1; first < 5; first++) {
        AUTO_VECTOR struct frame_table swapped = {0};
        AUTO_MEMORY_FILE struct memory_file file = {0};
        for (size_t i = 0; i < table.count; i++) {
            const struct frame *frame = &table.items[i + (i == first) - (i == first + 1)];
            buffer_append(&file.bytes, packed.bytes.items + frame->stored_offset,
                          frame->stored_size);
            assert_ok(frame_table_add(&swapped, frame->stored_size, frame->size));
        }
        frame_table_format(&swapped, &file.bytes);
        AUTO(recording_close) struct recording *recording = NULL;
        assert_ok(recording_open(memory_file_extent(&file), &recording));
        assert_fails(sample_compare(&sample, recording, SAMPLE_CORE), DBGFS_CORRUPT,
                     "member cores/core.7: frame at byte");
    }
}

static void altered_recording_never_yields_wrong_bytes(void **state)
{
    (void)state;
    uint64_t seed = 3;
    size_t refused = 0;
    size_t read = 0;
    for (size_t round = 0; round < 300; round++) {
        AUTO_MEMORY_FILE struct memory_file file = {0};
        buffer_append(&file.bytes, packed.bytes.items, packed.bytes.count);
        mutate(&file.bytes, 0, file.bytes.count, &seed);
        AUTO(recording_close) struct recording *recording = NULL;
        if (dbgfs_failed(recording_open(memory_file_extent(&file), &recording)))
            continue;
        for (size_t i = 0; i < SAMPLE_EMPTY; i++)
            ++*(dbgfs_failed(sample_compare(&sample, recording, i)) ? &refused : &read);
    }
    assert_true(refused > 50 && read > 50);
}

static struct dbgfs_error *parse_with(const char *old, const char *new)
{
    AUTO_BUFFER struct buffer json = {0};
    manifest_format(&sample.manifest, &json);
    char *at = memmem(json.items, json.count, old, strlen(old));
    assert_int_equal(strlen(old), strlen(new));
    memcpy(memory_check(at), new, strlen(old));
    AUTO_MANIFEST struct manifest manifest = {0};
    return manifest_parse(&json, &manifest);
}

static void manifest_is_checked(void **state)
{
    (void)state;
    assert_fails(parse_with("\"version\": 1", "\"version\": 2"), DBGFS_CORRUPT,
                 "format version 2, and this dbgfs reads up to version 1; upgrade");
    assert_fails(parse_with("cores/", "../../"), DBGFS_CORRUPT, "bad \"name\"");
    assert_fails(parse_with("\"member\": 1", "\"member\": 6"), DBGFS_CORRUPT, "bad \"member\"");
    assert_fails(parse_with("\"size\": 4", "\"size\": 9"), DBGFS_CORRUPT, "bad \"checksums\"");
    assert_fails(parse_with("\"offset\": 4", "\"offset\": 1"), DBGFS_CORRUPT, "bad \"offset\"");
    assert_fails(parse_with("{", "["), DBGFS_CORRUPT, "not JSON");
    assert_ok(parse_with("\"deleted\"", "\"unknown\""));
    assert_ok(parse_with("\"dwo\"", "\"new\""));
}

static void damaged_manifest_is_read_or_refused(void **state)
{
    (void)state;
    uint64_t seed = 4;
    size_t accepted = 0;
    const size_t rounds = 2000;
    for (size_t round = 0; round < rounds; round++) {
        AUTO_BUFFER struct buffer json = {0};
        manifest_format(&sample.manifest, &json);
        json.items[seeded_random(&seed) % json.count] = (uint8_t) "09-af./ "[round % 8];
        AUTO_MANIFEST struct manifest manifest = {0};
        accepted += !dbgfs_failed(manifest_parse(&json, &manifest));
    }
    assert_in_range(accepted, 1, rounds - 1);
}

enum {
    FOREIGN_FRAMES = 200, /* More than the cache holds. */
    FOREIGN_FRAME_SIZE = 1000,
};

/* As other tools write them: with checksums in the table, and none in the frames. */
static void make_foreign_seekable(struct buffer *file)
{
    AUTO_BUFFER struct buffer table = {0};
    for (size_t i = 0; i < FOREIGN_FRAMES; i++) {
        uint8_t bytes[FOREIGN_FRAME_SIZE];
        uint8_t stored[64];
        memset(bytes, (int)i, sizeof bytes);
        const size_t size = ZSTD_compress(stored, sizeof stored, bytes, sizeof bytes, 1);
        buffer_append(file, stored, size);
        buffer_append_number(&table, size, 4, ORDER_LITTLE);
        buffer_append_number(&table, sizeof bytes, 4, ORDER_LITTLE);
        buffer_append_number(&table, XXH64(bytes, sizeof bytes, 0) + (i == 0), 4, ORDER_LITTLE);
    }
    buffer_append_number(&table, FOREIGN_FRAMES, 4, ORDER_LITTLE);
    buffer_append(&table, "\x80\xb1\xea\x92\x8f", 5);
    buffer_append(file, "\x5e\x2a\x4d\x18", 4);
    buffer_append_number(file, table.count, 4, ORDER_LITTLE);
    buffer_append(file, table.items, table.count);
}

static struct dbgfs_error *read_across_frames(void *context, size_t index)
{
    uint64_t seed = index;
    const uint64_t frame = 2 + seeded_random(&seed) % (FOREIGN_FRAMES - 2);
    uint8_t bytes[2];
    TRY(extent_read(seekable_contents(context), frame * FOREIGN_FRAME_SIZE - 1, bytes, 2));
    return bytes[0] == frame - 1 && bytes[1] == frame ? NULL
                                                      : dbgfs_error_new(DBGFS_CORRUPT, "wrong");
}

static void any_seekable_file_is_read_by_several_threads(void **state)
{
    (void)state;
    AUTO_MEMORY_FILE struct memory_file file = {0};
    make_foreign_seekable(&file.bytes);
    AUTO(seekable_close) struct seekable *seekable = NULL;
    assert_ok(seekable_open(memory_file_extent(&file), &seekable));
    assert_ok(parallel_for(2000, read_across_frames, seekable));
    uint8_t byte = 0;
    assert_fails(extent_read(seekable_contents(seekable), 0, &byte, 1), DBGFS_CORRUPT,
                 "does not match the seek table");

    assert_ok(read_across_frames(seekable, 0));
    file.bytes_read = 0;
    assert_ok(read_across_frames(seekable, 0));
    assert_int_equal(file.bytes_read, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_was_written_is_read),
        cmocka_unit_test(version_1_stays_readable),
        cmocka_unit_test(other_files_are_not_recordings),
        cmocka_unit_test(truncated_recording_is_read_in_part),
        cmocka_unit_test(swapped_frames_yield_no_bytes),
        cmocka_unit_test(altered_recording_never_yields_wrong_bytes),
        cmocka_unit_test(manifest_is_checked),
        cmocka_unit_test(damaged_manifest_is_read_or_refused),
        cmocka_unit_test(any_seekable_file_is_read_by_several_threads),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
