#include "servers.h"

#include "base/parallel.h"
#include "net/absences.h"
#include "net/debuginfod.h"

#define PATH "buildid/abcd/debuginfo"

static const struct test_server *servers[2];
static struct remote *remotes[2];

static void serve(const char *rules_a, const char *rules_b)
{
    servers[0] = faulty_start("a", rules_a);
    servers[1] = faulty_start("b", rules_b);
    for (size_t i = 0; i < COUNT_OF(servers); i++)
        remotes[i] = test_remote("%s", servers[i]->url);
}

static struct dbgfs_error *refuse_wrong(void *context, struct extent download)
{
    (void)context;
    char start[5] = "";
    TRY(extent_read(download, 0, start, sizeof start));
    return memcmp(start, "wrong", sizeof start) ? NULL : dbgfs_error_new(DBGFS_CORRUPT, "other ID");
}

static struct dbgfs_error *fetch(struct debuginfod_query query, size_t *winner)
{
    AUTO_CLOSE int fd = fixture_create("got");
    query.fd = fd;
    query.path = query.path ?: PATH;
    query.verify = refuse_wrong;
    return debuginfod_fetch(remotes, COUNT_OF(remotes), &query, winner);
}

static void assert_b_wins(void)
{
    size_t winner = 0;
    assert_ok(fetch((struct debuginfod_query){0}, &winner));
    assert_int_equal(winner, 1);
    assert_got("b/" PATH);
}

static void assert_no_winner(struct debuginfod_query query, enum dbgfs_error_code code,
                             const char *text)
{
    size_t winner = 0;
    assert_fails(fetch(query, &winner), code, text);
}

static void url_list_is_split_and_tidied(void **state)
{
    (void)state;
    AUTO_TEXTS struct texts urls = {0};
    debuginfod_parse_urls(" ima:enforcing https://a// \thttps://a file:///b/ ima:ignore\r\n",
                          &urls);
    assert_int_equal(urls.count, 2);
    assert_string_equal(urls.items[0], "https://a");
    assert_string_equal(urls.items[1], "file:///b");
}

static void names_stay_text_in_a_url(void **state)
{
    (void)state;
    serve("", "");
    const struct dbgfs_id id = dbgfs_id_parse("ABCD", 4);
    AUTO_FREE char *source = debuginfod_path(&id, DEBUGINFOD_SOURCE, "/../x/../c++/a b?#%\n.c");
    assert_no_winner((struct debuginfod_query){.path = source}, DBGFS_ABSENT, "not found");
    assert_int_equal(
        faulty_count(servers[0], "GET /buildid/abcd/source/c%2B%2B/a%20b%3F%23%25%0A.c "), 1);

    AUTO_FREE char *section = debuginfod_path(&id, DEBUGINFOD_SECTION, "../../../secret");
    assert_no_winner((struct debuginfod_query){.path = section}, DBGFS_ABSENT, "cannot hold");
    assert_int_equal(faulty_count(servers[0], "GET"), 1);
}

static void silent_server_does_not_delay_a_hit(void **state)
{
    (void)state;
    serve("hang", "");
    text_file("b/" PATH, "right");
    const int64_t start = clock_ms();
    assert_b_wins();
    assert_in_range(clock_ms() - start, 0, 2 * SECOND);
}

static void wrong_file_gives_way_to_the_right_one(void **state)
{
    (void)state;
    serve("trickle", "delay=0.2");
    text_file("a/" PATH, "wrong file");
    text_file("b/" PATH, "right");
    assert_b_wins();
}

static void stalled_download_gives_way(void **state)
{
    (void)state;
    serve("trickle", "delay=0.2");
    random_file("a/" PATH, 1000);
    text_file("b/" PATH, "right");
    assert_b_wins();
}

static void second_server_hangs_up_while_the_first_sends(void **state)
{
    (void)state;
    serve("endless delay=0.3", "trickle");
    text_file("b/" PATH, "right file");
    assert_b_wins();
    assert_int_equal(faulty_count(servers[0], "GET"), 1);
}

static void absent_only_if_every_server_says_so(void **state)
{
    (void)state;
    serve("", "status=503");
    assert_no_winner((struct debuginfod_query){0}, DBGFS_SYSTEM, "not found; http://");
    faulty_set_rules(servers[1], "delay=0");
    text_file("b/" PATH, "wrong");
    assert_no_winner((struct debuginfod_query){0}, DBGFS_SYSTEM, "other ID");
    text_file("b/" PATH, "right");
    assert_b_wins();
}

static void repeated_miss_is_one_request_to_each_server(void **state)
{
    (void)state;
    serve("", "status=403 body='<Error><Code>AccessDenied</Code></Error>'");
    for (int i = 0; i < 2000; i++)
        assert_no_winner((struct debuginfod_query){0}, DBGFS_ABSENT, "not found");
    assert_int_equal(faulty_count(servers[0], ""), 1);
    assert_int_equal(faulty_count(servers[1], ""), 1);
}

static void kind_that_debuginfod_does_not_know_is_a_miss(void **state)
{
    (void)state;
    serve("", "status=503 body='invalid artifacttype'");
    assert_no_winner((struct debuginfod_query){.path = "buildid/abcd/dwp"}, DBGFS_ABSENT, "");
    assert_int_equal(faulty_count(servers[1], "GET"), 1);
}

static void misses_expire_and_belong_to_one_server(void **state)
{
    (void)state;
    struct absences *absences = absences_create();
    const struct digest one = {{1}};
    const struct digest other = {{2}};
    absences_add(absences, one, PATH, SECOND);
    assert_true(absences_contain(absences, one, PATH, 60 * SECOND));
    assert_false(absences_contain(absences, one, PATH, 61 * SECOND));
    assert_false(absences_contain(absences, other, PATH, SECOND));
    absences_destroy(absences);
}

static void login_page_and_endless_junk_are_refused(void **state)
{
    (void)state;
    serve("login", "endless");
    const struct debuginfod_query query = {.magic = "\177ELF"};
    assert_no_winner(query, DBGFS_SYSTEM, "login page");
    assert_no_winner(query, DBGFS_SYSTEM, "another kind of file");
}

static void fetch_shows_progress_and_can_be_cancelled(void **state)
{
    (void)state;
    serve("hang", "trickle");
    random_file("b/" PATH, 1000);
    struct interruption interruption;
    interrupt_soon(&interruption);
    const int64_t start = clock_ms();
    assert_no_winner((struct debuginfod_query){.watch = &interruption.watch}, DBGFS_CANCELLED, "");
    assert_in_range(clock_ms() - start, 0, 2 * SECOND);
    assert_int_equal(interruption.watch.total, 1000);
    pthread_join(interruption.thread, NULL);
}

static void *fetch_on_thread(void *unused)
{
    (void)unused;
    FILE *file = memory_check(tmpfile());
    const struct debuginfod_query query = {.path = PATH, .fd = fileno(file)};
    size_t winner = 0;
    struct dbgfs_error *error = debuginfod_fetch(remotes, COUNT_OF(remotes), &query, &winner);
    fclose(file);
    return error;
}

static void assert_hundred_fetches_succeed(void)
{
    pthread_t threads[100];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_ok(thread_start(&threads[i], fetch_on_thread, NULL));
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *error = NULL;
        pthread_join(threads[i], &error);
        assert_ok(error);
    }
}

static void fetches_overlap(void **state)
{
    (void)state;
    serve("delay=0.5", "delay=0.5");
    random_file("a/" PATH, 100000);
    random_file("b/" PATH, 100000);
    const int64_t start = clock_ms();
    assert_hundred_fetches_succeed();
    assert_in_range(clock_ms() - start, 0, 10 * SECOND);
}

static void server_that_a_burst_keeps_busy_is_waited_for(void **state)
{
    (void)state;
    serve("workers=2 match=GET times=2 delay=4\nworkers=2", "");
    text_file("a/" PATH, "right");
    assert_hundred_fetches_succeed();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        NETWORK_TEST(url_list_is_split_and_tidied),
        NETWORK_TEST(names_stay_text_in_a_url),
        NETWORK_TEST(silent_server_does_not_delay_a_hit),
        NETWORK_TEST(wrong_file_gives_way_to_the_right_one),
        NETWORK_TEST(stalled_download_gives_way),
        NETWORK_TEST(second_server_hangs_up_while_the_first_sends),
        NETWORK_TEST(absent_only_if_every_server_says_so),
        NETWORK_TEST(repeated_miss_is_one_request_to_each_server),
        NETWORK_TEST(kind_that_debuginfod_does_not_know_is_a_miss),
        NETWORK_TEST(misses_expire_and_belong_to_one_server),
        NETWORK_TEST(login_page_and_endless_junk_are_refused),
        NETWORK_TEST(fetch_shows_progress_and_can_be_cancelled),
        NETWORK_TEST(fetches_overlap),
        NETWORK_TEST(server_that_a_burst_keeps_busy_is_waited_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
