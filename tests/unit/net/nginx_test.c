#include "servers.h"

#include "net/remote_file.h"

static void assert_serves_files(const struct test_server *server)
{
    random_file("www/a b+c", 3000000);
    struct remote *remote = test_remote("%s", server->url);
    assert_ok(download(remote, "a b+c"));
    assert_got("www/a b+c");
    assert_fails(download(remote, "other"), DBGFS_ABSENT, "not found");

    struct remote_info info;
    struct reader *reader = NULL;
    assert_ok(remote_file_open(remote, "a b+c", NULL, &info, &reader));
    const struct extent file = {.fd = -1, .size = info.size, .reader = reader};
    assert_reads_as(file, "www/a b+c", 2900000, 100000);
    random_file("www/a b+c", 3000001);
    char byte = 0;
    assert_fails(extent_read(file, 1000000, &byte, 1), DBGFS_STALE, "changed");
    reader->destroy(reader);
}

static void files_and_ranges_come_over_http(void **state)
{
    (void)state;
    assert_serves_files(real_start("www", "http"));
}

static void files_and_ranges_come_over_tls(void **state)
{
    (void)state;
    setenv("CURL_CA_BUNDLE", "www.state/ca.pem", 1);
    assert_serves_files(real_start("www", "https"));
}

static void unknown_certificate_is_refused(void **state)
{
    (void)state;
    struct remote *remote = test_remote("%s", real_start("www", "https")->url);
    assert_fails(download(remote, "file"), DBGFS_SYSTEM, "certificate");
}

static void redirect_cannot_leave_tls(void **state)
{
    (void)state;
    setenv("SSL_CERT_FILE", "www.state/ca.pem", 1);
    struct remote *remote = test_remote("%s", real_start("www", "https")->url);
    assert_fails(download(remote, "downgrade"), DBGFS_SYSTEM, "redirected from https");
}

static void directory_is_a_tree(void **state)
{
    (void)state;
    const struct test_server *server = real_start("www", "http");
    text_file("www/symbols/index.html", "<html></html>");
    enum remote_kind kind = REMOTE_FILE;
    assert_ok(remote_classify(test_remote("%s/symbols", server->url), NULL, &kind));
    assert_int_equal(kind, REMOTE_TREE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        NETWORK_TEST(files_and_ranges_come_over_http),
        NETWORK_TEST(files_and_ranges_come_over_tls),
        NETWORK_TEST(unknown_certificate_is_refused),
        NETWORK_TEST(redirect_cannot_leave_tls),
        NETWORK_TEST(directory_is_a_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
