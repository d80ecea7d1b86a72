#include "servers.h"

#include "net/debuginfod.h"

#define BASIC_ANN_SECRET "Authorization: Basic YW5uOnMzIGNyZXQ=" /* ann:s3 cret */

static const char *authority(const struct test_server *server)
{
    return text_after(server->url, "http://");
}

static void ask(struct remote *remote)
{
    AUTO_CLOSE int fd = fixture_create("got");
    const struct debuginfod_query query = {.path = "buildid/abcd/debuginfo", .fd = fd};
    size_t winner = 0;
    assert_fails(debuginfod_fetch(&remote, 1, &query, &winner), DBGFS_ABSENT, "not found");
}

static void userinfo_and_query_are_sent_but_never_shown(void **state)
{
    (void)state;
    const struct test_server *server = faulty_start("www", "status=500");
    struct remote *remote = test_remote("HTTP://ann:s3%%20cret@%s/a?key=cret", authority(server));
    assert_string_equal(text_after(remote_name(remote), server->url), "/a");
    struct dbgfs_error *error = download(remote, "file");
    assert_null(strstr(error->message, "cret"));
    assert_fails(error, DBGFS_SYSTEM, "/a/file: HTTP status 500");
    assert_int_equal(faulty_count(server, BASIC_ANN_SECRET), 3);
    assert_int_equal(faulty_count(server, "GET /a/file?key=cret "), 3);
}

static void malformed_urls_are_refused_without_their_secrets(void **state)
{
    (void)state;
    const char *urls[] = {"http://ann:se/cret@localhost/", "http://ann:12/cret@localhost/",
                          "http://ann:cret?x@localhost",   "http://localhost:port/?key=cret",
                          "s3://key:cret@bucket/prefix",   "ftp://ann:cret@localhost/"};
    for (size_t i = 0; i < COUNT_OF(urls); i++) {
        struct remote *remote = NULL;
        struct dbgfs_error *error = remote_open(test_net(), urls[i], &remote);
        assert_true(error && !strstr(error->message, "cret"));
        assert_fails(error, DBGFS_CORRUPT, "");
    }
}

static void netrc_entry_goes_to_its_own_host_only(void **state)
{
    (void)state;
    const struct test_server *server = faulty_start("www", "");
    text_file(".netrc", "machine localhost login bob password other\n"
                        "default login all password everywhere\n");
    ask(test_remote("%s", server->url));
    assert_int_equal(faulty_count(server, "Authorization"), 0);

    text_file(".netrc", "# machine 127.0.0.1 login no password no\r\n"
                        "macdef init\r\nmachine 127.0.0.1 login no password no\r\n\r\n"
                        "machine 127.0.0.1\r\n\tlogin ann\r\n\tpassword \"s3 cret\"");
    ask(test_remote("%s", server->url));
    assert_int_equal(faulty_count(server, BASIC_ANN_SECRET), 1);
}

static void host_headers_go_to_their_own_host_only(void **state)
{
    (void)state;
    const struct test_server *private = faulty_start("private", "");
    const struct test_server *public = faulty_start("public", "");
    setenv("DBGFS_HEADERS_FILE", "headers", 1);
    text_file("headers",
              "\xef\xbb\xbf# Tokens\r\n[%s]\r\nX-A: 1\r\n\r\n[%s/]\r\nX-B: 2\r\n"
              "[127.0.0.1]\r\nX-C: 3\r\n[localhost]\r\nX-D: 4",
              authority(private), private->url);
    ask(test_remote("%s", private->url));
    ask(test_remote("%s", public->url));
    shell("grep -q '| X-A: 1 | X-B: 2 | X-C: 3$' private.log");
    assert_int_equal(faulty_count(public, "X-C: 3"), 1);
    shell("! grep 'X-[ABD]' public.log");
}

static void malformed_headers_file_is_named_but_not_quoted(void **state)
{
    (void)state;
    setenv("DBGFS_HEADERS_FILE", "headers", 1);
    struct remote *remote = NULL;
    assert_fails(remote_open(test_net(), "http://localhost", &remote), DBGFS_SYSTEM, "headers");
    text_file("headers", "\nX-Token: secret\n");
    assert_fails(remote_open(test_net(), "http://localhost", &remote), DBGFS_CORRUPT,
                 "headers: line 2: a header needs a [host] line");
    text_file("headers", "[localhost]\nBearer secret\n");
    assert_fails(remote_open(test_net(), "http://localhost", &remote), DBGFS_CORRUPT,
                 "line 2: not of the form");
}

static void debuginfod_headers_go_with_lookups_only(void **state)
{
    (void)state;
    const struct test_server *server = faulty_start("www", "");
    setenv("DEBUGINFOD_HEADERS_FILE", "headers", 1);
    text_file("headers", "\r\nX-A: 1\r\n\r\nX-B: 2\r\n");
    struct remote *remote = test_remote("%s", server->url);
    ask(remote);
    assert_fails(download(remote, "crash.tar.zst"), DBGFS_ABSENT, "not found");
    assert_int_equal(faulty_count(server, "X-A: 1 | X-B: 2"), 1);
}

static void credentials_follow_redirects_within_their_origin_only(void **state)
{
    (void)state;
    const struct test_server *first = faulty_start("first", "");
    const struct test_server *second = faulty_start("second", "");
    faulty_set_rules(first, "redirect=/moved times=1\nredirect=%s", second->url);
    setenv("DBGFS_HEADERS_FILE", "by-host", 1);
    setenv("DEBUGINFOD_HEADERS_FILE", "common", 1);
    text_file("by-host", "[127.0.0.1]\nX-A: 1\n");
    text_file("common", "X-B: 2\n");
    ask(test_remote("http://ann:s3%%20cret@%s", authority(first)));
    assert_int_equal(faulty_count(first, BASIC_ANN_SECRET), 2);
    assert_int_equal(faulty_count(first, "X-A: 1 | X-B: 2"), 2);
    assert_int_equal(faulty_count(second, "GET /moved/buildid"), 1);
    assert_int_equal(faulty_count(second, "Authorization") + faulty_count(second, "X-"), 0);
}

static bool has_identity(const char *url, struct digest expected)
{
    const struct digest identity = remote_identity(test_remote("%s", url));
    return digest_equal(&identity, &expected);
}

static void identity_depends_on_the_place_and_its_credentials(void **state)
{
    (void)state;
    const struct digest plain = remote_identity(test_remote("http://localhost/a"));
    assert_true(has_identity("http://LOCALHOST:80/a/", plain));
    assert_false(has_identity("http://localhost/b", plain));
    assert_false(has_identity("http://ann:secret@localhost/a", plain));
    assert_false(has_identity("http://localhost/a?key=secret", plain));
    text_file(".netrc", "machine localhost login ann password secret");
    assert_false(has_identity("http://localhost/a", plain));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        NETWORK_TEST(userinfo_and_query_are_sent_but_never_shown),
        NETWORK_TEST(malformed_urls_are_refused_without_their_secrets),
        NETWORK_TEST(netrc_entry_goes_to_its_own_host_only),
        NETWORK_TEST(host_headers_go_to_their_own_host_only),
        NETWORK_TEST(malformed_headers_file_is_named_but_not_quoted),
        NETWORK_TEST(debuginfod_headers_go_with_lookups_only),
        NETWORK_TEST(credentials_follow_redirects_within_their_origin_only),
        NETWORK_TEST(identity_depends_on_the_place_and_its_credentials),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
