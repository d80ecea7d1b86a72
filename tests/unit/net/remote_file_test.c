#include "servers.h"

#include "base/parallel.h"
#include "net/remote_file.h"

static const struct test_server *server;
static struct net_watch watch;

/* The caller destroys the reader, if there is one. */
static struct extent serve(const char *rules, size_t size)
{
    server = faulty_start("www", rules);
    random_file("www/file", size);
    watch = (struct net_watch){0};
    struct remote_info info;
    struct reader *reader = NULL;
    assert_ok(remote_file_open(test_remote("%s/file", server->url), "", &watch, &info, &reader));
    assert_int_equal(info.size, size);
    return (struct extent){.fd = -1, .size = size, .reader = reader};
}

static void scattered_reads_fetch_little_and_only_once(void **state)
{
    (void)state;
    const struct extent file = serve("", 20000001);
    for (int round = 0; round < 2; round++)
        for (uint64_t offset = 0; offset < file.size; offset += 5000000)
            assert_reads_as(file, "www/file", offset, 1);
    assert_int_equal(faulty_count(server, "GET"), 5);
    assert_in_range(watch.done, 0, 5 << 16);
    file.reader->destroy(file.reader);
}

static void sequential_reads_take_few_requests_and_bounded_memory(void **state)
{
    (void)state;
    const struct extent file = serve("", 80 << 20);
    for (uint64_t offset = 0; offset < file.size; offset += 1 << 15)
        assert_reads_as(file, "www/file", offset, 1 << 15);
    assert_in_range(faulty_count(server, "GET"), 10, 17);
    assert_int_equal(watch.done, file.size);
    assert_reads_as(file, "www/file", file.size / 2, 1);
    assert_true(watch.done > file.size);
    file.reader->destroy(file.reader);
}

static struct dbgfs_error *read_somewhere(void *context, size_t index)
{
    const struct extent *file = context;
    uint64_t seed = index;
    seeded_random(&seed);
    const uint64_t offset = seeded_random(&seed) % file->size;
    assert_reads_as(*file, "www/file", offset,
                    seeded_random(&seed) % (file->size - offset) % 400000);
    return NULL;
}

static void threads_share_what_they_fetch(void **state)
{
    (void)state;
    struct extent file = serve("", 9000000);
    assert_ok(parallel_for(300, read_somewhere, &file));
    assert_in_range(watch.done, 0, file.size);
    file.reader->destroy(file.reader);
}

static void assert_stale_after(const char *command)
{
    const struct extent file = serve("", 1000000);
    shell("%s", command);
    char byte = 0;
    assert_fails(extent_read(file, 900000, &byte, 1), DBGFS_STALE, "/file: changed");
    assert_fails(extent_read(file, 0, &byte, 1), DBGFS_STALE, "/file: changed");
    file.reader->destroy(file.reader);
}

static void rewritten_file_is_stale(void **state)
{
    (void)state;
    assert_stale_after("touch -d yesterday www/file");
}

static void shrunken_file_is_stale(void **state)
{
    (void)state;
    assert_stale_after("truncate -s 10 www/file");
}

static void deleted_file_is_stale_until_it_is_back(void **state)
{
    (void)state;
    const struct extent file = serve("", 1000000);
    shell("mv www/file aside");
    char byte = 0;
    assert_fails(extent_read(file, 900000, &byte, 1), DBGFS_STALE, "/file: not found");
    shell("mv aside www/file");
    assert_ok(extent_read(file, 900000, &byte, 1));
    file.reader->destroy(file.reader);
}

static void failed_read_can_be_repeated(void **state)
{
    (void)state;
    const struct extent file = serve("", 1000000);
    char byte = 0;
    faulty_set_rules(server, "no_ranges");
    assert_fails(extent_read(file, 900000, &byte, 1), DBGFS_SYSTEM, "stopped serving ranges");
    faulty_set_rules(server, "cut=10 times=1");
    assert_reads_as(file, "www/file", 900000, 1000);
    file.reader->destroy(file.reader);
}

static void server_without_ranges_gives_no_reader(void **state)
{
    (void)state;
    assert_null(serve("no_ranges", 1000000).reader);
}

static void small_file_needs_no_ranges(void **state)
{
    (void)state;
    const struct extent file = serve("no_ranges", 1000);
    assert_reads_as(file, "www/file", 0, 1000);
    assert_int_equal(faulty_count(server, "GET"), 1);
    file.reader->destroy(file.reader);
}

static void empty_file_opens(void **state)
{
    (void)state;
    const struct extent file = serve("", 0);
    char byte = 0;
    assert_fails(file.reader->read(file.reader, 0, &byte, 1), DBGFS_CORRUPT, "truncated");
    file.reader->destroy(file.reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        NETWORK_TEST(scattered_reads_fetch_little_and_only_once),
        NETWORK_TEST(sequential_reads_take_few_requests_and_bounded_memory),
        NETWORK_TEST(threads_share_what_they_fetch),
        NETWORK_TEST(rewritten_file_is_stale),
        NETWORK_TEST(shrunken_file_is_stale),
        NETWORK_TEST(deleted_file_is_stale_until_it_is_back),
        NETWORK_TEST(failed_read_can_be_repeated),
        NETWORK_TEST(server_without_ranges_gives_no_reader),
        NETWORK_TEST(small_file_needs_no_ranges),
        NETWORK_TEST(empty_file_opens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
