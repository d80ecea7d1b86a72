/* Against seaweedfs, which checks signatures. */
#include "servers.h"

#include "base/parallel.h"
#include "net/remote_file.h"
#include "net/s3.h"

static int start_store(void **state)
{
    return network_enter(state) || setenv("AWS_ENDPOINT_URL", real_start("store", "s3")->url, 1);
}

static struct remote *open_as(const char *key, const char *secret, const char *location)
{
    setenv("AWS_ACCESS_KEY_ID", key, 1);
    setenv("AWS_SECRET_ACCESS_KEY", secret, 1);
    return test_remote("s3://%s", location);
}

static struct remote *as_writer(const char *location)
{
    return open_as("writer", "writerwriter", location);
}

static struct dbgfs_error *put(struct remote *remote, const char *path, const char *file)
{
    struct extent content = fixture_open(file);
    struct dbgfs_error *error = s3_put(remote, path, NULL, content, NULL);
    file_close(&content.fd);
    return error;
}

static void object_with_an_odd_name_comes_back(void **state)
{
    (void)state;
    const char *path = "c++/a b=c&d?%é*.c";
    struct remote *remote = as_writer("symbols/odd names");
    random_file("file", 1000000);
    assert_ok(put(remote, path, "file"));
    assert_ok(download(remote, path));
    assert_got("file");

    struct remote_info head;
    struct remote_info info;
    struct reader *reader = NULL;
    assert_ok(remote_stat(remote, path, NULL, &head));
    assert_ok(remote_file_open(remote, path, NULL, &info, &reader));
    assert_string_equal(head.version, info.version);
    const struct extent object = {.fd = -1, .size = head.size, .reader = reader};
    assert_reads_as(object, "file", 900000, 100000);
    text_file("file", "%1000000s", "rewritten");
    assert_ok(put(remote, path, "file"));
    char byte = 0;
    assert_fails(extent_read(object, 500000, &byte, 1), DBGFS_STALE, "changed");
    reader->destroy(reader);
}

static void only_a_missing_key_is_a_miss(void **state)
{
    (void)state;
    struct remote_info info;
    assert_fails(download(as_writer("symbols"), "none"), DBGFS_ABSENT, "s3://symbols/none");
    assert_fails(remote_stat(as_writer("symbols"), "none", NULL, &info), DBGFS_ABSENT, "not found");
    assert_fails(download(as_writer("no-bucket"), "none"), DBGFS_SYSTEM, "NoSuchBucket");
    struct remote *impostor = open_as("writer", "wrong", "symbols");
    assert_fails(download(impostor, "none"), DBGFS_SYSTEM, "SignatureDoesNotMatch");
    assert_fails(remote_stat(impostor, "none", NULL, &info), DBGFS_SYSTEM, "SignatureDoesNotMatch");
}

static void reader_reads_but_cannot_write(void **state)
{
    (void)state;
    random_file("file", 100);
    assert_ok(put(as_writer("symbols"), "shared", "file"));
    struct remote *remote = open_as("reader", "readerreader", "symbols");
    assert_ok(download(remote, "shared"));
    assert_fails(download(remote, "none"), DBGFS_ABSENT, "not found");
    assert_fails(put(remote, "shared", "file"), DBGFS_SYSTEM, "AccessDenied");
}

static void objects_are_told_from_prefixes(void **state)
{
    (void)state;
    random_file("file", 1000);
    assert_ok(put(as_writer("symbols"), "kinds/recording", "file"));
    enum remote_kind kind;
    assert_ok(remote_classify(as_writer("symbols/kinds/recording"), NULL, &kind));
    assert_int_equal(kind, REMOTE_FILE);
    assert_ok(remote_classify(as_writer("symbols/kinds"), NULL, &kind));
    assert_int_equal(kind, REMOTE_TREE);
}

static struct dbgfs_error *put_numbered(void *remote, size_t index)
{
    AUTO_FREE char *path = text_format("many/%zu", index);
    return put(remote, path, "empty");
}

static struct dbgfs_error *note_entry(void *lines, const struct s3_entry *entry)
{
    AUTO_FREE char *line =
        text_format("%s %d %d", entry->path, entry->directory, (int)entry->info.size);
    texts_add(lines, line);
    return NULL;
}

static void listing_spans_pages_and_keeps_to_its_prefix(void **state)
{
    (void)state;
    struct remote *remote = as_writer("symbols/my list");
    random_file("empty", 0);
    random_file("file", 5);
    assert_ok(parallel_for(1005, put_numbered, remote));
    assert_ok(put(remote, "a&b.deb", "file"));
    assert_ok(put(as_writer("symbols"), "my list 2/other", "file"));

    AUTO_TEXTS struct texts all = {0};
    assert_ok(s3_list(remote, "", true, NULL, note_entry, &all));
    assert_int_equal(all.count, 1006);
    texts_sort_unique(&all);
    assert_int_equal(all.count, 1006);

    AUTO_TEXTS struct texts top = {0};
    assert_ok(s3_list(remote, "", false, NULL, note_entry, &top));
    assert_int_equal(top.count, 2);
    assert_true(texts_contain(&top, "a&b.deb 0 5") && texts_contain(&top, "many/ 1 0"));
}

static struct dbgfs_error *put_large(void *remote, size_t index)
{
    (void)index;
    return put(remote, "large", "file");
}

static void jobs_write_one_large_object_at_once(void **state)
{
    (void)state;
    struct remote *remote = as_writer("symbols");
    random_file("file", (33 << 20) + 1);
    assert_ok(parallel_for(3, put_large, remote));
    assert_ok(download(remote, "large"));
    assert_got("file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(object_with_an_odd_name_comes_back),
        cmocka_unit_test(only_a_missing_key_is_a_miss),
        cmocka_unit_test(reader_reads_but_cannot_write),
        cmocka_unit_test(objects_are_told_from_prefixes),
        cmocka_unit_test(listing_spans_pages_and_keeps_to_its_prefix),
        cmocka_unit_test(jobs_write_one_large_object_at_once),
    };
    return cmocka_run_group_tests(tests, start_store, network_leave);
}
