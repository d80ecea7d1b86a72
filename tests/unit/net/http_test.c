#include "servers.h"

#include "net/remote_request.h"

#include <signal.h>
#include <sys/resource.h>

enum {
    FILE_SIZE = 300000
};

static const struct test_server *server;

/* A server that has "file". */
static struct remote *serve(const char *rules)
{
    server = faulty_start("www", rules);
    random_file("www/file", FILE_SIZE);
    return test_remote("%s", server->url);
}

static void download_replaces_the_file_and_reports_progress(void **state)
{
    (void)state;
    struct remote *remote = serve("");
    AUTO_CLOSE int fd = fixture_create("got");
    assert_ok(file_write(fd, 2 * FILE_SIZE, "old", 3));
    struct net_watch watch = {0};
    struct remote_info info;
    assert_ok(remote_download(remote, "file", fd, &watch, &info));
    assert_got("www/file");
    assert_int_equal(info.size, FILE_SIZE);
    assert_int_equal(watch.done, FILE_SIZE);
    assert_int_equal(watch.total, FILE_SIZE);

    struct remote_info head;
    assert_ok(remote_stat(remote, "file", NULL, &head));
    assert_int_equal(head.size, FILE_SIZE);
    assert_string_equal(head.version, info.version);
}

static struct dbgfs_error *load(struct remote *remote, const char *path, size_t limit,
                                struct net_watch *watch, struct buffer *buffer)
{
    const struct http_request request = {.buffer = buffer, .buffer_limit = limit, .watch = watch};
    struct http_reply reply;
    return remote_request(remote, path, request, &reply);
}

static void load_keeps_to_its_limit(void **state)
{
    (void)state;
    struct remote *remote = serve("");
    AUTO_BUFFER struct buffer buffer = {0};
    assert_ok(load(remote, "file", FILE_SIZE, NULL, &buffer));
    assert_int_equal(buffer.count, FILE_SIZE);
    assert_fails(load(remote, "file", 10, NULL, &buffer), DBGFS_LIMIT, "than 10 bytes");
    faulty_set_rules(server, "endless");
    assert_fails(load(remote, "file", 10, NULL, &buffer), DBGFS_LIMIT, "than 10 bytes");
}

static void one_connection_serves_hits_and_misses(void **state)
{
    (void)state;
    struct remote *remote = serve("");
    for (int i = 0; i < 3; i++) {
        assert_ok(download(remote, "file"));
        assert_fails(download(remote, "other"), DBGFS_ABSENT, "/other: not found");
    }
    shell("test $(cut -d '|' -f 2 www.log | sort -u | wc -l) = 1");
}

static void failures_are_not_misses(void **state)
{
    (void)state;
    struct remote *remote = serve("status=403");
    assert_fails(download(remote, "file"), DBGFS_SYSTEM, "403, access denied");
    faulty_set_rules(server, "status=500");
    assert_fails(download(remote, "file"), DBGFS_SYSTEM, "500");
    faulty_set_rules(server, "status=204");
    assert_fails(download(remote, "file"), DBGFS_SYSTEM, "204");
}

static void passing_503_is_retried(void **state)
{
    (void)state;
    assert_ok(download(serve("status=503 times=2"), "file"));
    assert_got("www/file");
}

static void failing_server_gets_single_tries_until_it_recovers(void **state)
{
    (void)state;
    setenv("DEBUGINFOD_RETRY_LIMIT", "1", 1);
    struct remote *remote = serve("status=503 times=3");
    assert_fails(download(remote, "file"), DBGFS_SYSTEM, "503");
    assert_int_equal(faulty_count(server, "GET"), 2);
    assert_fails(download(remote, "file"), DBGFS_SYSTEM, "503");
    assert_int_equal(faulty_count(server, "GET"), 3);
    assert_ok(download(remote, "file"));
}

static void short_retry_after_is_waited_for(void **state)
{
    (void)state;
    struct remote *remote = serve("status=429 header='Retry-After: 1' times=1");
    const int64_t start = clock_ms();
    assert_ok(download(remote, "file"));
    assert_in_range(clock_ms() - start, SECOND, 5 * SECOND);
}

static void long_retry_after_sets_the_server_aside(void **state)
{
    (void)state;
    struct remote *remote = serve("status=429 header='Retry-After: 86400'");
    assert_fails(download(remote, "file"), DBGFS_SYSTEM, "too many requests");
    assert_fails(download(remote, "file"), DBGFS_SYSTEM, "set aside for 300 s");
    assert_int_equal(faulty_count(server, "GET"), 1);
}

static void silent_server_costs_one_short_wait_and_comes_back(void **state)
{
    (void)state;
    struct remote *remote = serve("hang times=2");
    const int64_t start = clock_ms();
    for (int i = 0; i < 100; i++)
        assert_fails(download(remote, "file"), DBGFS_SYSTEM, "does not answer");
    assert_in_range(clock_ms() - start, 3 * SECOND, 6 * SECOND);
    assert_int_equal(faulty_count(server, "GET"), 1);

    while (dbgfs_failed(download(remote, "file"))) {
        assert_in_range(clock_ms() - start, 0, 15 * SECOND);
        usleep(100 * 1000);
    }
    assert_got("www/file");
}

static void slow_server_that_answers_probes_is_waited_for(void **state)
{
    (void)state;
    assert_ok(download(serve("match=GET delay=4"), "file"));
    assert_got("www/file");
    assert_int_equal(faulty_count(server, "HEAD / "), 1);
}

static void server_that_keeps_timing_out_is_set_aside(void **state)
{
    (void)state;
    setenv("DEBUGINFOD_TIMEOUT", "1", 1);
    struct remote *remote = serve("match=GET hang");
    for (int i = 0; i < 2; i++)
        assert_fails(download(remote, "file"), DBGFS_SYSTEM, "no answer within DEBUGINFOD_TIMEOUT");
    assert_fails(download(remote, "file"), DBGFS_SYSTEM, "set aside");
}

static void cut_download_resumes(void **state)
{
    (void)state;
    assert_ok(download(serve("cut=100000 times=2"), "file"));
    assert_got("www/file");
    assert_int_equal(faulty_count(server, "Range: bytes=200000-"), 1);
    assert_int_equal(faulty_count(server, "If-Range: \""), 2);
}

static void cut_download_starts_again_without_ranges(void **state)
{
    (void)state;
    assert_ok(download(serve("cut=100000 times=1\nno_ranges"), "file"));
    assert_got("www/file");
}

static void download_that_gains_much_outlasts_the_retry_limit(void **state)
{
    (void)state;
    struct remote *remote = serve("cut=1100000");
    random_file("www/large", 6000000);
    assert_ok(download(remote, "large"));
    assert_got("www/large");
}

static void body_that_is_always_cut_fails(void **state)
{
    (void)state;
    assert_fails(download(serve("cut=1000 no_ranges"), "file"), DBGFS_SYSTEM,
                 "cut short at byte 1000");
}

static void unasked_range_is_refused(void **state)
{
    (void)state;
    struct remote *remote = serve("status=206 body=abc header='Content-Range: bytes 5-7/8'");
    assert_fails(download(remote, "file"), DBGFS_SYSTEM, "another range");
}

static void redirects_end_and_stay_on_http(void **state)
{
    (void)state;
    struct remote *remote = serve("redirect");
    assert_fails(download(remote, "file"), DBGFS_SYSTEM, "more than 10 redirects");
    faulty_set_rules(server, "redirect=file://%s/www", getenv("HOME"));
    assert_fails(download(remote, "file"), DBGFS_SYSTEM, "not an http or https URL");
}

static void redirect_keeps_its_escapes(void **state)
{
    (void)state;
    struct remote *remote = serve("times=1 status=302 header='Location: a%20b%2B?sign=c%2Fd+e%3D'");
    text_file("www/a b+", "moved");
    assert_ok(download(remote, "file"));
    assert_int_equal(faulty_count(server, "GET /a%20b%2B?sign=c%2Fd+e%3D "), 1);
}

static void maxsize_ends_large_and_endless_bodies(void **state)
{
    (void)state;
    setenv("DEBUGINFOD_MAXSIZE", "200000", 1);
    struct remote *remote = serve("");
    assert_fails(download(remote, "file"), DBGFS_LIMIT, "DEBUGINFOD_MAXSIZE");
    shell("test ! -s got");
    faulty_set_rules(server, "endless");
    assert_fails(download(remote, "file"), DBGFS_LIMIT, "DEBUGINFOD_MAXSIZE");
}

static void body_cannot_pass_the_size_that_debuginfod_announced(void **state)
{
    (void)state;
    struct remote *remote = serve("endless header='X-DEBUGINFOD-SIZE: 5000'");
    assert_fails(download(remote, "file"), DBGFS_SYSTEM, "more than it announced");
}

static void timeout_ends_a_trickle(void **state)
{
    (void)state;
    setenv("DEBUGINFOD_TIMEOUT", "1", 1);
    assert_fails(download(serve("trickle"), "file"), DBGFS_SYSTEM, "less than 100 KiB came");
}

static void maxtime_ends_a_download(void **state)
{
    (void)state;
    setenv("DEBUGINFOD_MAXTIME", "1", 1);
    assert_fails(download(serve("trickle"), "file"), DBGFS_SYSTEM, "DEBUGINFOD_MAXTIME");
}

static void file_larger_than_the_disk_is_refused_at_once(void **state)
{
    (void)state;
    struct remote *remote = serve("endless header='Content-Length: 1000000000000000000'");
    assert_fails(download(remote, "file"), DBGFS_SYSTEM, "no space left");
}

static void write_failure_ends_a_download_without_retries(void **state)
{
    (void)state;
    struct remote *remote = serve("");
    struct rlimit saved;
    getrlimit(RLIMIT_FSIZE, &saved);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){FILE_SIZE / 2, saved.rlim_max});
    struct dbgfs_error *error = download(remote, "file");
    setrlimit(RLIMIT_FSIZE, &saved);
    assert_fails(error, DBGFS_SYSTEM, "cannot write");
    assert_int_equal(faulty_count(server, "GET"), 1);
}

static void every_wait_can_be_cancelled(void **state)
{
    (void)state;
    struct remote *remote = serve("");
    const char *waits[] = {"hang", "trickle", "status=503 header='Retry-After: 9'"};
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        faulty_set_rules(server, "%s", waits[i]);
        struct interruption interruption;
        interrupt_soon(&interruption);
        AUTO_BUFFER struct buffer buffer = {0};
        const int64_t start = clock_ms();
        assert_fails(load(remote, "file", FILE_SIZE, &interruption.watch, &buffer), DBGFS_CANCELLED,
                     "cancelled");
        assert_in_range(clock_ms() - start, 0, 2 * SECOND);
        pthread_join(interruption.thread, NULL);
    }
}

static void proxy_from_the_environment_is_used(void **state)
{
    (void)state;
    struct remote *remote = serve("status=500");
    const struct test_server *proxy = faulty_start("proxy", "");
    text_file("proxy/file", "by proxy");
    setenv("http_proxy", proxy->url, 1);
    assert_ok(download(remote, "file"));
    assert_got("proxy/file");
}

static enum remote_kind kind_of(const char *path)
{
    enum remote_kind kind;
    assert_ok(remote_classify(test_remote("%s%s", server->url, path), NULL, &kind));
    return kind;
}

static void files_are_told_from_trees(void **state)
{
    (void)state;
    serve("match=/greeting status=200 body='debuginfod server'");
    assert_int_equal(kind_of(""), REMOTE_TREE);
    assert_int_equal(kind_of("/symbols/"), REMOTE_TREE);
    assert_int_equal(kind_of("/crash.tar.ZST?sign=1"), REMOTE_FILE);
    assert_int_equal(faulty_count(server, ""), 0);
    assert_int_equal(kind_of("/file"), REMOTE_FILE);
    assert_int_equal(kind_of("/v1.2"), REMOTE_TREE);
    assert_int_equal(kind_of("/greeting"), REMOTE_TREE);
    faulty_set_rules(server, "status=403");
    assert_int_equal(kind_of("/unlisted"), REMOTE_TREE);
    faulty_set_rules(server, "status=503");
    enum remote_kind kind;
    assert_fails(remote_classify(test_remote("%s/file", server->url), NULL, &kind), DBGFS_SYSTEM,
                 "503");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        NETWORK_TEST(download_replaces_the_file_and_reports_progress),
        NETWORK_TEST(load_keeps_to_its_limit),
        NETWORK_TEST(one_connection_serves_hits_and_misses),
        NETWORK_TEST(failures_are_not_misses),
        NETWORK_TEST(passing_503_is_retried),
        NETWORK_TEST(failing_server_gets_single_tries_until_it_recovers),
        NETWORK_TEST(short_retry_after_is_waited_for),
        NETWORK_TEST(long_retry_after_sets_the_server_aside),
        NETWORK_TEST(silent_server_costs_one_short_wait_and_comes_back),
        NETWORK_TEST(slow_server_that_answers_probes_is_waited_for),
        NETWORK_TEST(server_that_keeps_timing_out_is_set_aside),
        NETWORK_TEST(cut_download_resumes),
        NETWORK_TEST(cut_download_starts_again_without_ranges),
        NETWORK_TEST(download_that_gains_much_outlasts_the_retry_limit),
        NETWORK_TEST(body_that_is_always_cut_fails),
        NETWORK_TEST(unasked_range_is_refused),
        NETWORK_TEST(redirects_end_and_stay_on_http),
        NETWORK_TEST(redirect_keeps_its_escapes),
        NETWORK_TEST(maxsize_ends_large_and_endless_bodies),
        NETWORK_TEST(body_cannot_pass_the_size_that_debuginfod_announced),
        NETWORK_TEST(timeout_ends_a_trickle),
        NETWORK_TEST(maxtime_ends_a_download),
        NETWORK_TEST(file_larger_than_the_disk_is_refused_at_once),
        NETWORK_TEST(write_failure_ends_a_download_without_retries),
        NETWORK_TEST(every_wait_can_be_cancelled),
        NETWORK_TEST(proxy_from_the_environment_is_used),
        NETWORK_TEST(files_are_told_from_trees),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
