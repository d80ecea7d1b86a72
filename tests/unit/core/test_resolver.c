#include "sample.h"

#include "base/parallel.h"

#define AUTO_SAMPLE CLEANUP(sample_resolver_close)

enum {
    MANY = 200
};

static struct dbgfs_error *get(struct sample_resolver *sample, const char *hex,
                               const char *expected)
{
    const struct dbgfs_key key = sample_key(DBGFS_KEY_DEBUGINFO, hex);
    AUTO_BLOB struct dbgfs_blob *blob = NULL;
    TRY(dbgfs_get(sample->resolver, &key, DBGFS_ORIGINAL, NULL, &blob));
    assert_same_bytes(blob->extent, expected);
    return NULL;
}

static uint64_t unpacked(struct sample_resolver *sample)
{
    AUTO_STATUS struct dbgfs_status status = {0};
    assert_ok(dbgfs_status(sample->resolver, &status));
    return status.unpacked_bytes;
}

/* Copies of one debug file, in many/N, whose IDs are feedc0de and then N in four hex digits. */
static void make_many(void)
{
    sample_build("app", "feedc0de0000ffff", "");
    AUTO_BUFFER struct buffer bytes = {0};
    assert_ok(file_load("app.debug", &bytes));
    uint8_t *id = memmem(bytes.items, bytes.count, "\xfe\xed\xc0\xde", 4);
    shell("mkdir many");
    for (size_t i = 0; i < MANY; i++) {
        AUTO_FREE char *path = text_format("many/%zu", i);
        id[5] = (uint8_t)i;
        fixture_write(path, bytes.items, bytes.count);
    }
}

static struct dbgfs_error *get_numbered(void *sample, size_t index)
{
    const size_t number = index * 77 % MANY;
    AUTO_FREE char *hex = text_format("feedc0de%04zxffff", number);
    AUTO_FREE char *path = text_format("many/%zu", number);
    return get(sample, hex, path);
}

static void threads_get_every_member_from_a_new_or_emptied_cache(void **state)
{
    (void)state;
    make_many();
    const char *const packers[] = {"tar -czf packed many", "zip -qr - many >packed",
                                   "tar -cf - many | xz -0 --block-size=64K >packed",
                                   "tar -czf inner many && zip -q - inner >packed"};
    for (size_t i = 0; i < COUNT_OF(packers); i++) {
        shell("%s", packers[i]);
        for (int round = 0; round < 2; round++) {
            shell("rm -rf cache/blobs");
            AUTO_SAMPLE struct sample_resolver sample;
            sample_resolver_open("packed", &sample);
            assert_ok(parallel_for(MANY, get_numbered, &sample));
            assert_true(unpacked(&sample) > 0);
        }
    }
}

static void every_file_is_found_when_single_surveys_give_way_to_sweeps(void **state)
{
    (void)state;
    make_many();
    shell("mkdir -p store/fe && for n in $(ls many); do"
          " ln many/$n store/fe/edc0de$(printf %%04x $n)ffff.debug; done");
    AUTO_SAMPLE struct sample_resolver sample;
    sample_resolver_open("store", &sample);
    assert_ok(parallel_for(MANY, get_numbered, &sample));
}

static void damaged_or_unknown_catalog_is_rebuilt(void **state)
{
    (void)state;
    sample_build("app", "abcd01ef", "");
    shell("tar -czf app.tgz app.debug");
    const char *const harms[] = {
        "true",
        "yes | head -c 50000 >cache/catalog.sqlite; rm -f cache/catalog.sqlite-*",
        "yes | head -c 50000 >cache/catalog.sqlite-wal",
        "rm cache/*.sqlite-*; echo x | dd of=cache/catalog.sqlite bs=1 seek=62 conv=notrunc 2>log",
    };
    for (size_t i = 0; i < COUNT_OF(harms); i++) {
        shell("%s", harms[i]);
        AUTO_SAMPLE struct sample_resolver sample;
        sample_resolver_open("app.tgz", &sample);
        assert_ok(get(&sample, "abcd01ef", "app.debug"));
    }
}

static void file_changed_in_place_never_answers_for_its_old_id(void **state)
{
    (void)state;
    sample_build("old", "abcd01ef", "");
    sample_build("new", "abcd02ef", "");
    shell("cp old.debug live");
    AUTO_SAMPLE struct sample_resolver sample;
    sample_resolver_open("live", &sample);
    const struct dbgfs_key key = sample_key(DBGFS_KEY_DEBUGINFO, "abcd01ef");
    AUTO_BLOB struct dbgfs_blob *held = NULL;
    assert_ok(dbgfs_get(sample.resolver, &key, DBGFS_ORIGINAL, NULL, &held));
    shell("cat new.debug >live");
    assert_fails(dbgfs_blob_check(held), DBGFS_STALE, "changed");
    assert_fails(get(&sample, "abcd01ef", "old.debug"), DBGFS_ABSENT, "not in any source");
    assert_ok(get(&sample, "abcd02ef", "new.debug"));
}

static void failed_checksum_withholds_what_it_covers(void **state)
{
    (void)state;
    sample_build("app", "abcd01ef", "");
    shell("tar -czf app.tgz app.debug app.c && printf xxxx | dd of=app.tgz bs=1 conv=notrunc "
          "status=none seek=$(($(stat -c %%s app.tgz) - 8))");
    AUTO_SAMPLE struct sample_resolver sample;
    sample_resolver_open("app.tgz", &sample);
    assert_fails(get(&sample, "abcd01ef", "app.debug"), DBGFS_ABSENT, "not in any source");
    AUTO_STATUS struct dbgfs_status status = {0};
    assert_ok(dbgfs_status(sample.resolver, &status));
    assert_int_equal(status.sources.items[0].problems.count, 1);
    assert_non_null(strstr(status.sources.items[0].problems.items[0], "gzip checksum"));
}

static void nesting_past_the_limit_is_refused(void **state)
{
    (void)state;
    sample_build("app", "abcd01ef", "");
    shell("cp app.debug 0 && for i in 1 2 3 4 5 6 7 8 9; do tar -czf $i $((i - 1)); done");
    AUTO_SAMPLE struct sample_resolver within;
    sample_resolver_open("8", &within);
    assert_ok(get(&within, "abcd01ef", "app.debug"));
    AUTO_SAMPLE struct sample_resolver past;
    sample_resolver_open("9", &past);
    assert_fails(get(&past, "abcd01ef", "app.debug"), DBGFS_ABSENT, "not in any source");
}

static void link_leads_to_its_own_target_and_no_namesake(void **state)
{
    (void)state;
    sample_build("right", "abcd01ef", "");
    sample_build("wrong", "abcd02ef", "");
    shell("mkdir -p a usr/lib/debug && cp wrong.debug a/kernel && cp right.debug kernel &&"
          " ln kernel usr/lib/debug/hard && ln -s /kernel usr/lib/debug/soft &&"
          " tar -cf all.tar a kernel usr");
    AUTO_SAMPLE struct sample_resolver sample;
    sample_resolver_open("all.tar", &sample);
    const char *const names[] = {"hard", "soft"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct dbgfs_key key = {.kind = DBGFS_KEY_PATH, .name = names[i]};
        AUTO_BLOB struct dbgfs_blob *blob = NULL;
        assert_ok(dbgfs_get(sample.resolver, &key, DBGFS_ORIGINAL, NULL, &blob));
        assert_same_bytes(blob->extent, "right.debug");
    }
}

static void renamed_file_stays_readable_until_it_is_written(void **state)
{
    (void)state;
    sample_build("app", "abcd01ef", "");
    struct extent file = fixture_open("app.debug");
    AUTO_BLOB struct dbgfs_blob *blob = NULL;
    assert_ok(dbgfs_blob_of_source(file.fd, &blob));
    shell("sleep 0.02 && mv app.debug old");
    assert_ok(dbgfs_blob_check(blob));
    shell("touch -r old stamp && sleep 0.02 && echo | dd of=old conv=notrunc status=none &&"
          " touch -r stamp old");
    assert_fails(dbgfs_blob_check(blob), DBGFS_STALE, "changed");
}

static void oddly_made_archives_give_up_their_files(void **state)
{
    (void)state;
    sample_build("app", "abcd01ef", "");
    const char *const packers[] = {
        "mkdir 64 && cp app.debug 64/2024.debug && zip -qr - 64 >packed",
        "(tar -cf - app.c; tar -cf - app.debug) | gzip >packed",
        "(tar -cf - app.debug; yes signature | head -c 3000) | gzip >packed",
        "tar -cf - app.debug | xz -1 --format=lzma >packed",
    };
    for (size_t i = 0; i < COUNT_OF(packers); i++) {
        shell("%s", packers[i]);
        AUTO_SAMPLE struct sample_resolver sample;
        sample_resolver_open("packed", &sample);
        assert_ok(get(&sample, "abcd01ef", "app.debug"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(threads_get_every_member_from_a_new_or_emptied_cache),
        SCRATCH_TEST(every_file_is_found_when_single_surveys_give_way_to_sweeps),
        SCRATCH_TEST(damaged_or_unknown_catalog_is_rebuilt),
        SCRATCH_TEST(file_changed_in_place_never_answers_for_its_old_id),
        SCRATCH_TEST(failed_checksum_withholds_what_it_covers),
        SCRATCH_TEST(link_leads_to_its_own_target_and_no_namesake),
        SCRATCH_TEST(renamed_file_stays_readable_until_it_is_written),
        SCRATCH_TEST(oddly_made_archives_give_up_their_files),
        SCRATCH_TEST(nesting_past_the_limit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
