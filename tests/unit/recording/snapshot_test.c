#include "fixtures.h"

#include "recording/process.h"
#include "recording/snapshot.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

static struct app {
    pid_t pid;
    int socket;
} app;

static int set_up(void **state)
{
    const int result = scratch_enter(state);
    build_app("plain", "gcc");
    return result;
}

static void assert_app_answers(void)
{
    char byte = 'x';
    assert_int_equal(write(app.socket, &byte, 1), 1);
    assert_int_equal(read(app.socket, &byte, 1), 1);
}

static void start_app(const char *command)
{
    int sockets[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets), 0);
    app = (struct app){fork(), sockets[0]};
    if (app.pid == 0) {
        dup2(sockets[1], STDIN_FILENO);
        dup2(sockets[1], STDOUT_FILENO);
        execlp("sh", "sh", "-c", command, NULL);
        _exit(1);
    }
    close(sockets[1]);
    assert_app_answers();
}

static int stop_app(void **state)
{
    (void)state;
    kill(app.pid, SIGKILL);
    close(app.socket);
    return waitpid(app.pid, NULL, 0) != app.pid;
}

static void snapshot_app(struct core *core)
{
    AUTO_CLOSE int fd = fixture_create("core");
    struct extent file;
    assert_ok(snapshot_write(app.pid, fd));
    assert_ok(extent_of_file(fd, &file));
    read_core(file, core);
    assert_int_equal(core->problems.count, 0);
}

static void debuggers_read_a_snapshot_and_the_process_goes_on(void **state)
{
    (void)state;
    start_app("exec plain/app echo");
    AUTO_CORE struct core core = {0};
    snapshot_app(&core);
    assert_app_answers();
    shell("gdb -nx -batch -ex bt -ex 'p/d sparse[1 << 29]' -ex 'thread 2' -ex bt -ex 'p own' "
          "plain/app core > log 2>&1 && grep -q 'in part .*part.c:1' log && "
          "grep -q ' idle ' log && grep -q '= 42' log && grep -q '= 77' log || ! cat log");
    shell("lldb-19 -x -b -o 'bt all' -c core plain/app > log 2>&1 && "
          "grep -q '`part.*part.c:1' log && grep -q '`idle' log || ! cat log");
}

static void snapshot_is_sparse_and_leaves_out_what_the_process_hides(void **state)
{
    (void)state;
    start_app("exec plain/app echo");
    AUTO_CORE struct core core = {0};
    snapshot_app(&core);
    struct stat status;
    assert_int_equal(stat("core", &status), 0);
    assert_true(status.st_size > 1 << 30);
    assert_true(status.st_blocks * 512 < 4 << 20);
    shell("gdb -nx -batch -ex 'p secret' plain/app core > log 2>&1 && "
          "grep -q '1 = 0x' log && ! grep -q zyxw log");
}

/* A snapshot has its notes first, as the kernel's cores do, so they outlast a cut. */
static void truncated_snapshot_still_names_its_modules(void **state)
{
    (void)state;
    start_app("exec plain/app echo");
    AUTO_CORE struct core whole = {0};
    snapshot_app(&whole);
    shell("truncate -s 64K core");
    AUTO_MEMORY_FILE struct memory_file file = {0};
    AUTO_CORE struct core core = {0};
    read_core(memory_file_load(&file, "core"), &core);
    assert_int_equal(module_named(&core, "/app")->kind, MODULE_PROGRAM);
    const struct core_module *part = module_named(&core, "/libpart.so.1.0");
    assert_int_equal(part->address, module_named(&whole, "/libpart.so.1.0")->address);
    assert_int_equal(part->build_id.size, 0);
    assert_true(core.problems.count > 0);
}

static void stopped_process_stays_stopped(void **state)
{
    (void)state;
    start_app("exec plain/app echo");
    kill(app.pid, SIGSTOP);
    assert_int_equal(waitpid(app.pid, NULL, WUNTRACED), app.pid);
    AUTO_CORE struct core core = {0};
    snapshot_app(&core);
    shell("timeout 10 sh -c 'until grep -q \"^State:.T\" /proc/%d/status; do :; done'", app.pid);
    kill(app.pid, SIGCONT);
    assert_app_answers();
}

static void process_goes_on_after_a_failure(void **state)
{
    (void)state;
    start_app("exec plain/app echo");
    AUTO_CLOSE int full = open("/dev/full", O_WRONLY | O_CLOEXEC);
    assert_fails(snapshot_write(app.pid, full), DBGFS_SYSTEM, "No space left");
    assert_app_answers();
    assert_fails(snapshot_write(INT32_MAX, full), DBGFS_ABSENT, "no such process");
}

static void traced_process_is_refused_with_its_tracer(void **state)
{
    (void)state;
    start_app("exec plain/app echo");
    CLEANUP(threads_resume) struct stopped_threads threads = {0};
    assert_ok(threads_stop(app.pid, &threads));
    assert_int_equal(threads.count, 2);
    assert_fails(snapshot_write(app.pid, -1), DBGFS_SYSTEM, "is tracing it");
}

static void assert_opens(const struct core_module *module)
{
    AUTO_CLOSE int fd = -1;
    assert_ok(snapshot_open_module(app.pid, module, &fd));
    const struct dbgfs_id id = build_id_of(fd);
    assert_true(id.size > 0 && dbgfs_id_equal(&id, &module->build_id));
}

static void replaced_program_is_opened_as_mapped(void **state)
{
    (void)state;
    start_app("cp -a plain old && exec old/app echo");
    shell("rm -r old");
    build_app("old", "gcc -O2");
    AUTO_CORE struct core core = {0};
    snapshot_app(&core);
    assert_true(module_named(&core, "/old/app")->deleted);
    assert_opens(module_named(&core, "/old/app"));
    /* Only root may follow the links to other mapped files. */
    if (geteuid() == 0)
        assert_opens(module_named(&core, "/old/libpart.so.1.0"));
}

static void file_in_another_mount_namespace_is_opened(void **state)
{
    (void)state;
    start_app("mkdir private && exec unshare -rm sh -c "
              "'mount -t tmpfs none private && cp -a plain/* private && exec private/app echo'");
    AUTO_CORE struct core core = {0};
    snapshot_app(&core);
    struct core_module part = *module_named(&core, "/private/libpart.so.1.0");
    assert_int_not_equal(access(part.path, F_OK), 0);
    assert_opens(&part);
    part.address = 0; /* So that it is sought by path, as for a user other than root. */
    assert_opens(&part);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(debuggers_read_a_snapshot_and_the_process_goes_on, stop_app),
        cmocka_unit_test_teardown(snapshot_is_sparse_and_leaves_out_what_the_process_hides,
                                  stop_app),
        cmocka_unit_test_teardown(truncated_snapshot_still_names_its_modules, stop_app),
        cmocka_unit_test_teardown(stopped_process_stays_stopped, stop_app),
        cmocka_unit_test_teardown(process_goes_on_after_a_failure, stop_app),
        cmocka_unit_test_teardown(traced_process_is_refused_with_its_tracer, stop_app),
        cmocka_unit_test_teardown(replaced_program_is_opened_as_mapped, stop_app),
        cmocka_unit_test_teardown(file_in_another_mount_namespace_is_opened, stop_app),
    };
    return cmocka_run_group_tests(tests, set_up, scratch_leave);
}
