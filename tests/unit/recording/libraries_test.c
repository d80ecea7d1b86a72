#include "fixtures.h"

#include "format/core/libraries.h"
#include "format/core/linker_cache.h"
#include "format/core/root.h"

#include <stdio.h>

static int set_up(void **state)
{
    const int result = scratch_enter(state);
    build_app("plain", "gcc");
    build_app("foreign", "aarch64-linux-gnu-gcc");
    return result;
}

static void assert_found_at(const char *program, struct library_search search, const char *name,
                            const char *suffix)
{
    AUTO_LIBRARIES struct libraries libraries = {0};
    assert_ok(libraries_find(program, &search, &libraries));
    const char *path = "unlisted";
    VECTOR_EACH(library, &libraries)
        if (text_equal(library->name, name))
            path = library->path ? library->real_path : "missing";
    if (!text_ends_with(path, suffix))
        fail_msg("%s is %s, not %s", name, path, suffix);
}

static const struct library_search on_host = {0};

static void libraries_agree_with_ldd(void **state)
{
    (void)state;
    AUTO_LIBRARIES struct libraries libraries = {0};
    assert_ok(libraries_find("/usr/bin/gdb", &on_host, &libraries));
    FILE *list = fopen("ours", "w");
    VECTOR_EACH(library, &libraries)
        fprintf(list, "%s\n", library->path);
    fclose(list);
    shell("LD_LIBRARY_PATH= ldd /usr/bin/gdb | grep -o '/[^ ]*' | sort > theirs && "
          "sort ours | diff - theirs");
}

static void origin_is_where_the_program_really_is(void **state)
{
    (void)state;
    shell("ln -s plain/app link");
    assert_found_at("link", on_host, "libpart.so.1", "/plain/libpart.so.1.0");
}

static void library_path_comes_after_rpath_and_before_runpath(void **state)
{
    (void)state;
    build_app("old", "gcc -Wl,--disable-new-dtags");
    build_app("new", "gcc -Wl,--enable-new-dtags");
    const struct library_search search = {.library_path = "foreign:plain"};
    assert_found_at("old/app", search, "libpart.so.1", "/old/libpart.so.1.0");
    assert_found_at("new/app", search, "libpart.so.1", "/plain/libpart.so.1.0");
}

static void only_rpath_serves_indirect_needs(void **state)
{
    (void)state;
    shell("mkdir chain && cd chain && cp ../plain/libpart.so.1 . && "
          "gcc -shared -Wl,--no-as-needed -o libmid.so libpart.so.1 && "
          "for tags in enable disable; do echo 'int main(void) {}' | gcc -xc - -o $tags -L. "
          "-Wl,--no-as-needed,--$tags-new-dtags,-rpath-link,.,-rpath,'${ORIGIN}' -lmid; done");
    assert_found_at("chain/disable", on_host, "libpart.so.1", "/chain/libpart.so.1");
    assert_found_at("chain/enable", on_host, "libpart.so.1", "missing");
}

static void root_has_its_own_links_and_cache(void **state)
{
    (void)state;
    shell("mkdir -p root/etc root/opt root/store && cp plain/app root && "
          "cp -a plain/libpart* root/opt && echo /opt > root/etc/ld.so.conf");
    const struct library_search search = {.root = "root"};
    assert_found_at("/app", search, "libpart.so.1", "missing");
    assert_found_at("/app", search, "libc.so.6", "missing");
    static const char *const formats[] = {"new", "compat"};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        shell("unshare -r /sbin/ldconfig -r root -c %s", formats[i]);
        assert_found_at("/app", search, "libpart.so.1", "/opt/libpart.so.1.0");
    }
    shell("mv root/opt/libpart.so.1.0 root/store/part && "
          "ln -s /../store/part root/opt/libpart.so.1.0");
    assert_found_at("/app", search, "libpart.so.1", "/store/part");
}

static void foreign_program_gets_its_own_machines_libraries(void **state)
{
    (void)state;
    shell("mkdir -p cross/lib/aarch64-linux-gnu && cp foreign/app cross && "
          "cp plain/libpart.so.1 cross && cp foreign/libpart.so.1 cross/lib/aarch64-linux-gnu");
    assert_found_at("/app", (struct library_search){.root = "cross"}, "libpart.so.1",
                    "/lib/aarch64-linux-gnu/libpart.so.1");
}

static void musl_reads_its_own_list_of_directories(void **state)
{
    (void)state;
    build_app("musl", "gcc -Wl,-dynamic-linker,/lib/ld-musl-x86_64.so.1");
    shell("cd musl && mkdir etc own && mv libpart* own && echo /own > etc/ld-musl-x86_64.path");
    assert_found_at("/app", (struct library_search){.root = "musl"}, "libpart.so.1",
                    "/own/libpart.so.1.0");
}

static void pipe_is_not_opened(void **state)
{
    (void)state;
    shell("mkfifo pipe");
    int fd = -1;
    assert_fails(root_open(NULL, "pipe", &fd, NULL), DBGFS_ABSENT, "not a regular file");
}

static void damaged_program_or_cache_is_read_or_refused(void **state)
{
    (void)state;
    uint64_t seed = 2;
    size_t found = 0;
    const size_t rounds = 300;
    for (size_t round = 0; round < rounds; round++) {
        AUTO_BUFFER struct buffer program = {0};
        assert_ok(file_load("plain/app", &program));
        for (size_t i = 0; i < 16; i++)
            mutate(&program, 0, 16 << 10, &seed);
        fixture_write("plain/damaged", program.items, program.count);
        AUTO_LIBRARIES struct libraries libraries = {0};
        dbgfs_failed(libraries_find("plain/damaged", &on_host, &libraries));

        AUTO_BUFFER struct buffer cache = {0};
        AUTO_TEXTS struct texts paths = {0};
        assert_ok(file_load("/etc/ld.so.cache", &cache));
        mutate(&cache, 0, 128, &seed);
        linker_cache_find(cursor_over_buffer(&cache, ORDER_LITTLE), "libc.so.6", &paths);
        found += libraries.count > 0 && paths.count > 0;
    }
    assert_in_range(found, 1, rounds - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(libraries_agree_with_ldd),
        cmocka_unit_test(origin_is_where_the_program_really_is),
        cmocka_unit_test(library_path_comes_after_rpath_and_before_runpath),
        cmocka_unit_test(only_rpath_serves_indirect_needs),
        cmocka_unit_test(root_has_its_own_links_and_cache),
        cmocka_unit_test(foreign_program_gets_its_own_machines_libraries),
        cmocka_unit_test(musl_reads_its_own_list_of_directories),
        cmocka_unit_test(pipe_is_not_opened),
        cmocka_unit_test(damaged_program_or_cache_is_read_or_refused),
    };
    return cmocka_run_group_tests(tests, set_up, scratch_leave);
}
