#include "sample.h"

#include "base/clock.h"
#include "store/cache.h"

enum {
    SIZE = 100 << 10
};

static struct digest named(uint8_t name)
{
    return (struct digest){{name}};
}

static void put(struct cache *cache, uint8_t name)
{
    static const uint8_t bytes[SIZE] = {1};
    AUTO_DRAFT struct draft draft = {0};
    clock_sleep(12); /* Longer than a tick of the clock that stamps files. */
    assert_ok(draft_start(cache, &draft));
    assert_ok(file_write(draft.fd, 0, bytes, sizeof bytes));
    assert_ok(draft_commit(cache, &draft, named(name), NULL));
}

static struct dbgfs_blob *get(struct cache *cache, uint8_t name)
{
    const struct digest identity = named(name);
    clock_sleep(12);
    return cache_get(cache, &identity);
}

static bool has(const struct cache *cache, uint8_t name)
{
    const struct digest identity = named(name);
    return cache_has(cache, &identity);
}

static struct cache *open_for(size_t files)
{
    struct cache *cache = NULL;
    assert_ok(cache_open("cache", files * SIZE + SIZE / 2, &cache));
    return cache;
}

static void least_recently_used_goes_first(void **state)
{
    (void)state;
    AUTO(cache_close) struct cache *cache = open_for(2);
    put(cache, 1);
    put(cache, 2);
    dbgfs_blob_release(get(cache, 1));
    put(cache, 3);
    assert_true(has(cache, 1) && !has(cache, 2) && has(cache, 3));
}

static void open_file_outlasts_another_users_eviction(void **state)
{
    (void)state;
    AUTO(cache_close) struct cache *cache = open_for(1);
    AUTO(cache_close) struct cache *other = open_for(1);
    put(cache, 1);
    AUTO_BLOB struct dbgfs_blob *held = get(cache, 1);
    put(other, 2);
    put(other, 3);
    assert_true(has(cache, 1) && !has(cache, 2));
    assert_int_equal(held->extent.size, SIZE);
}

static void changed_or_cut_file_is_not_served(void **state)
{
    (void)state;
    AUTO(cache_close) struct cache *cache = open_for(2);
    put(cache, 1);
    put(cache, 2);
    shell("printf x | dd of=$(echo cache/blobs/01*) bs=1 seek=9 conv=notrunc status=none");
    shell("truncate -s 5000 cache/blobs/02*");
    assert_null(get(cache, 1));
    assert_null(get(cache, 2));
    assert_false(has(cache, 1) || has(cache, 2));
}

static void abandoned_draft_is_swept_and_a_live_one_is_not(void **state)
{
    (void)state;
    AUTO(cache_close) struct cache *cache = open_for(2);
    AUTO_DRAFT struct draft live = {0};
    assert_ok(draft_start(cache, &live));
    shell("touch cache/drafts/abandoned");
    AUTO(cache_close) struct cache *next = open_for(2);
    put(next, 1);
    shell("test ! -e cache/drafts/abandoned && test -e %s", live.path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(least_recently_used_goes_first),
        SCRATCH_TEST(open_file_outlasts_another_users_eviction),
        SCRATCH_TEST(changed_or_cut_file_is_not_served),
        SCRATCH_TEST(abandoned_draft_is_swept_and_a_live_one_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
