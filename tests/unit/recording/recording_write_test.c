#include "sample.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>

static void gnu_tar_unpacks_useful_names(void **state)
{
    (void)state;
    AUTO_SAMPLE struct sample sample;
    AUTO_MEMORY_FILE struct memory_file file = {0};
    sample_create(&sample);
    sample_write(&sample, &file);
    fixture_write("core", sample.files[0].bytes.items, sample.files[0].bytes.count);
    shell("mkdir out && cd out && tar -xf ../sample.tar.zst 2> ../log && test ! -s ../log && "
          "cmp ../core cores/core.7 && test -x sysroot/opt/app-1.0 && "
          "grep -q program sysroot/bin/app && grep -q source source/src/caf*.c && "
          "grep -q debug debug/.build-id/01/23456789abcdef.debug && grep -q unit debug/main.dwo && "
          "test -f rr/app-0/tasks && grep -q '\"version\": 1' dbgfs-recording.json");
}

static void clashing_and_long_names_are_kept_apart(void **state)
{
    (void)state;
    AUTO_SAMPLE struct sample sample;
    AUTO_MEMORY_FILE struct memory_file file = {0};
    sample_create(&sample);
    for (size_t i = 1; i < SAMPLE_MEMBERS; i++) {
        static const char *const ends[] = {"", "a/b", "a/./b", "a/b/c", "a", "../../../up"};
        struct member *member = &sample.manifest.members.items[i];
        free(member->path);
        member->path = text_format("/%0200d/%0200d/%s", 1, 2, ends[i]);
        member->roles = ROLE_SOURCE;
    }
    sample_write(&sample, &file);
    shell("mkdir clash && tar -C clash -xf sample.tar.zst && "
          "test $(find clash/source clash/other -type f | wc -l) = 5");
}

static void one_thread_into_a_pipe_gives_the_same_bytes(void **state)
{
    (void)state;
    AUTO_SAMPLE struct sample sample;
    AUTO_MEMORY_FILE struct memory_file file = {0};
    sample_create(&sample);
    sample_write(&sample, &file);

    cpu_set_t all;
    cpu_set_t one = {0};
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    FILE *pipe = popen("cmp - sample.tar.zst", "w");
    assert_ok(recording_write(&sample.manifest, sample.contents, fileno(pipe), NULL));
    assert_int_equal(pclose(pipe), 0);
    assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
}

static void huge_sparse_core_stays_small(void **state)
{
    (void)state;
    const uint64_t size = UINT64_C(9) << 30; /* Past what a plain tar header can state. */
    AUTO_SAMPLE struct sample sample;
    AUTO_MEMORY_FILE struct memory_file file = {0};
    AUTO_CLOSE int core = fixture_create("sparse");
    sample_create(&sample);
    assert_ok(file_write(core, size / 2, "middle", 6));
    assert_int_equal(ftruncate(core, (off_t)size), 0);
    assert_ok(extent_of_file(core, &sample.contents[SAMPLE_CORE]));

    AUTO(recording_close) struct recording *recording = NULL;
    assert_ok(recording_open(sample_write(&sample, &file), &recording));
    assert_true(file.bytes.count < size / 10000);
    char bytes[8];
    assert_ok(extent_read(recording_member(recording, SAMPLE_CORE), size / 2 - 2, bytes, 8));
    assert_memory_equal(bytes, "\0\0middle", 8);
    assert_ok(sample_compare(&sample, recording, SAMPLE_SOURCE));
    shell("zstd -dc sample.tar.zst | head -c 1M | tar -tv 2>&1 | grep -q '9663676416 .*core.7'");
}

struct watcher {
    uint64_t done;
    uint64_t total;
    uint8_t *to_change; /* Once the checksums are taken. */
    bool cancels;
};

static struct dbgfs_error *watch(void *context, uint64_t done, uint64_t total)
{
    struct watcher *watcher = context;
    assert_in_range(done, watcher->done, total);
    watcher->done = done;
    watcher->total = total;
    if (watcher->to_change && done >= total / 8)
        ++*TAKE(watcher->to_change);
    return watcher->cancels && done > total / 2 ? dbgfs_error_new(DBGFS_CANCELLED, "stop") : NULL;
}

static struct dbgfs_error *write_watched(struct sample *sample, struct watcher *watcher,
                                         const char *path)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    return recording_write(&sample->manifest, sample->contents, fd,
                           &(struct progress){watch, watcher});
}

static void progress_reaches_its_total_and_failures_end_the_work(void **state)
{
    (void)state;
    AUTO_SAMPLE struct sample sample;
    sample_create(&sample);
    struct watcher watcher = {0};
    assert_ok(write_watched(&sample, &watcher, "/dev/null"));
    assert_true(watcher.done == watcher.total && watcher.total > sample.contents[0].size);

    assert_fails(write_watched(&sample, &(struct watcher){0}, "/dev/full"), DBGFS_SYSTEM,
                 "No space left");
    assert_fails(write_watched(&sample, &(struct watcher){.cancels = true}, "/dev/null"),
                 DBGFS_CANCELLED, "stop");
    watcher = (struct watcher){.to_change = sample.files[SAMPLE_PROGRAM].bytes.items};
    assert_fails(write_watched(&sample, &watcher, "/dev/null"), DBGFS_STALE,
                 "/opt/app-1.0: changed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gnu_tar_unpacks_useful_names),
        cmocka_unit_test(clashing_and_long_names_are_kept_apart),
        cmocka_unit_test(one_thread_into_a_pipe_gives_the_same_bytes),
        cmocka_unit_test(huge_sparse_core_stays_small),
        cmocka_unit_test(progress_reaches_its_total_and_failures_end_the_work),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
