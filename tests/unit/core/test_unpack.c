#include "sample.h"

#include "unpack/piecework.h"
#include "unpack/unpack.h"

enum {
    MEMBERS = 6,
    BLOCK_SIZE = 300000,
    BLOCKS = 4,
};

static const char *const packers[] = {
    "tar -cf packed m*",
    "tar --format=pax -czf packed m*",
    "tar -cf - m* | xz -0 --block-size=30000 >packed",
    "ls m* | cpio --quiet -o -H newc | zstd >packed",
    "ls m* | cpio --quiet -o -H odc >packed",
    "ar rc packed m*",
    "zip -q - m* | cat >packed",
    "zip -q -0 -fz p.zip m* && echo comment | zip -q -z p.zip && mv p.zip packed",
    "zip -q -Z bzip2 p.zip m* && mv p.zip packed",
    "7z a -t7z -bso0 packed.7z m* && mv packed.7z packed",
};

static void make_members(void)
{
    for (size_t i = 0; i < MEMBERS; i++) {
        AUTO_FREE char *name = text_format("m%zu-%0*d", i, (int)i * 30, 0);
        sample_noise(name, 1 + i * 17001, i);
    }
}

static struct dbgfs_blob *open_packed(void)
{
    struct dbgfs_blob *blob = NULL;
    assert_ok(dbgfs_blob_of_source(fixture_open("packed").fd, &blob));
    return blob;
}

static struct dbgfs_error *read_entry(struct unpacker *unpacker, const struct entry *entry,
                                      struct buffer *bytes)
{
    return entry->data_offset == DBGFS_PACKED ? unpacker_pour(unpacker, buffer_sink, bytes)
                                              : extent_pour(entry->contents, buffer_sink, bytes);
}

/* Checks every entry from `start` on, and gives their places. Returns how many there were. */
static size_t check_from(struct dbgfs_bookmark start, struct dbgfs_bookmark places[MEMBERS])
{
    AUTO_BLOB struct dbgfs_blob *blob = open_packed();
    AUTO_UNPACKER struct unpacker unpacker = {0};
    assert_ok(unpacker_open(blob, &unpacker));
    unpacker_seek(&unpacker, start);
    for (size_t count = 0;; count++) {
        struct entry entry;
        assert_ok(unpacker_next(&unpacker, &entry));
        if (!entry.name)
            return count;
        assert_true(count < MEMBERS);
        AUTO_BUFFER struct buffer bytes = {0};
        assert_ok(read_entry(&unpacker, &entry, &bytes));
        struct extent expected = fixture_open(entry.name);
        fixture_write("got", bytes.items, bytes.count);
        assert_same_bytes(expected, "got");
        close(expected.fd);
        places[count] = entry.place;
    }
}

static void reading_resumes_at_any_member(void **state)
{
    (void)state;
    make_members();
    for (size_t i = 0; i < COUNT_OF(packers); i++) {
        shell("rm -f packed && %s", packers[i]);
        struct dbgfs_bookmark places[MEMBERS] = {0};
        assert_int_equal(check_from((struct dbgfs_bookmark){0}, places), MEMBERS);
        for (size_t first = 1; first < MEMBERS; first++) {
            struct dbgfs_bookmark again[MEMBERS] = {0};
            assert_int_equal(check_from(places[first], again), MEMBERS - first);
            assert_memory_equal(again, places + first, (MEMBERS - first) * sizeof *again);
        }
    }
}

static struct dbgfs_error *read_all(void)
{
    AUTO_BLOB struct dbgfs_blob *blob = open_packed();
    AUTO_UNPACKER struct unpacker unpacker = {0};
    TRY(unpacker_open(blob, &unpacker));
    for (struct entry entry;;) {
        TRY(unpacker_next(&unpacker, &entry));
        if (!entry.name)
            return NULL;
        AUTO_BUFFER struct buffer bytes = {0};
        TRY(read_entry(&unpacker, &entry, &bytes));
    }
}

static void cut_archive_is_never_taken_for_whole(void **state)
{
    (void)state;
    make_members();
    for (size_t i = 0; i < COUNT_OF(packers); i++) {
        shell("rm -f packed && %s && truncate -s -20000 packed", packers[i]);
        struct dbgfs_error *error = read_all();
        assert_true(dbgfs_error_is_damage(error));
        dbgfs_error_free(error);
    }
}

/* Mostly at the edge of a block, or a byte from it. */
static uint64_t random_place(uint64_t *seed, uint64_t block)
{
    const uint64_t within[] = {0, 1, BLOCK_SIZE - 1, seeded_random(seed) % BLOCK_SIZE};
    return block * BLOCK_SIZE + within[seeded_random(seed) % COUNT_OF(within)];
}

static void any_range_over_several_blocks_is_decoded(void **state)
{
    (void)state;
    sample_noise("plain", (size_t)BLOCKS * BLOCK_SIZE, 1);
    shell("xz -0 --block-size=%d <plain >packed", BLOCK_SIZE);
    AUTO_BLOB struct dbgfs_blob *packed = open_packed();
    struct extent plain = fixture_open("plain");
    uint64_t seed = 7;
    for (size_t i = 0; i < 16; i++) {
        const uint64_t start = random_place(&seed, i % 2);
        const uint64_t size = random_place(&seed, BLOCKS - 1) - start;
        AUTO(piecework_destroy) struct piecework *work = piecework_create(packed, start, size);
        AUTO_CLOSE int fd = fixture_create("got");
        assert_int_equal(ftruncate(fd, (off_t)size), 0);
        _Atomic uint64_t written = 0;
        assert_ok(piecework_run(work, fd, &written));
        assert_ok(piecework_await(work, 0, size));
        assert_int_equal(written, size);
        assert_same_bytes((struct extent){.fd = plain.fd, .offset = start, .size = size}, "got");
    }
    assert_null(piecework_create(packed, BLOCK_SIZE, BLOCK_SIZE));
    assert_null(piecework_create(packed, 1, (uint64_t)BLOCKS * BLOCK_SIZE));
    close(plain.fd);
}

static void bytes_of_a_damaged_block_are_never_given(void **state)
{
    (void)state;
    sample_noise("plain", (size_t)BLOCKS * BLOCK_SIZE, 1);
    shell("xz -0 --block-size=%d <plain >packed &&"
          " printf damage | dd of=packed bs=1 seek=1000 conv=notrunc 2>log",
          BLOCK_SIZE);
    AUTO_BLOB struct dbgfs_blob *packed = open_packed();
    AUTO(piecework_destroy)
    struct piecework *work = piecework_create(packed, 0, (uint64_t)BLOCKS * BLOCK_SIZE);
    AUTO_CLOSE int fd = fixture_create("got");
    _Atomic uint64_t written = 0;
    assert_true(dbgfs_failed(piecework_run(work, fd, &written)));
    struct dbgfs_error *error = piecework_await(work, 0, 1);
    assert_true(dbgfs_error_is_damage(error));
    dbgfs_error_free(error);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(reading_resumes_at_any_member),
        SCRATCH_TEST(cut_archive_is_never_taken_for_whole),
        SCRATCH_TEST(any_range_over_several_blocks_is_decoded),
        SCRATCH_TEST(bytes_of_a_damaged_block_are_never_given),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
