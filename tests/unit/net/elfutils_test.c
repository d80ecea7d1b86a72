/* Against elfutils' debuginfod, in a network namespace of its own. */
#include "servers.h"

#include "net/debuginfod.h"

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

static struct remote *server;

static bool isolate_network(void)
{
    if (unshare(CLONE_NEWNET) != 0 && unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0)
        return false;
    AUTO_CLOSE int control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    return ioctl(control, SIOCSIFFLAGS, &loopback) == 0;
}

static int start_server(void **state)
{
    if (!isolate_network() || network_enter(state) != 0)
        return -1;
    text_file("src/c++ x.c", "int main(void) { return 0; }\n");
    shell("mkdir www && cd www && cc -g -Wl,--build-id=0x0123456789abcdef '../src/c++ x.c' -o app");
    server = test_remote("%s", real_start("www", "debuginfod")->url);
    return 0;
}

static struct dbgfs_error *fetch(enum debuginfod_kind kind, const char *name)
{
    const struct dbgfs_id id = dbgfs_id_from_number(0x0123456789abcdef, 8);
    AUTO_FREE char *path = debuginfod_path(&id, kind, name);
    AUTO_CLOSE int fd = fixture_create("got");
    size_t winner = 0;
    return debuginfod_fetch(&server, 1, &(struct debuginfod_query){.path = path, .fd = fd},
                            &winner);
}

static void programs_and_sections_are_fetched(void **state)
{
    (void)state;
    assert_ok(fetch(DEBUGINFOD_DEBUGINFO, NULL));
    assert_got("www/app");
    assert_ok(fetch(DEBUGINFOD_EXECUTABLE, NULL));
    assert_got("www/app");
    assert_ok(fetch(DEBUGINFOD_SECTION, ".text"));
    shell("objcopy -O binary -j .text www/app text");
    assert_got("text");
}

static void source_is_found_by_the_name_in_its_dwarf(void **state)
{
    (void)state;
    AUTO_FREE char *directory = getcwd(NULL, 0);
    AUTO_FREE char *name = text_format("%s/www/../src/c++ x.c", directory);
    assert_ok(fetch(DEBUGINFOD_SOURCE, name));
    assert_got("src/c++ x.c");
}

static void what_it_cannot_serve_is_a_miss(void **state)
{
    (void)state;
    assert_fails(fetch(DEBUGINFOD_SOURCE, "/none.c"), DBGFS_ABSENT, "not found");
    assert_fails(fetch(DEBUGINFOD_DWP, NULL), DBGFS_ABSENT, "not found");
    assert_fails(fetch(DEBUGINFOD_GSYM, NULL), DBGFS_ABSENT, "not found");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(programs_and_sections_are_fetched),
        cmocka_unit_test(source_is_found_by_the_name_in_its_dwarf),
        cmocka_unit_test(what_it_cannot_serve_is_a_miss),
    };
    return cmocka_run_group_tests(tests, start_server, network_leave);
}
