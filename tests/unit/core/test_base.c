#include "sample.h"

#include "base/output_file.h"
#include "base/path.h"
#include "base/printable.h"
#include "store/labels.h"

static void assert_made(char *made, const char *expected)
{
    assert_string_equal(made, expected);
    free(made);
}

static void confined_path_never_climbs_out(void **state)
{
    (void)state;
    assert_made(path_confine("./usr//lib/../bin/./app"), "usr/bin/app");
    assert_made(path_confine("/../../etc/passwd"), "etc/passwd");
    assert_made(path_confine("a/../.."), "");
    assert_made(path_confine("...//..a"), ".../..a");
}

static void path_is_below_whole_components_only(void **state)
{
    (void)state;
    assert_string_equal(path_below("/mnt/dbg/x", "/mnt/dbg"), "x");
    assert_string_equal(path_below("/mnt/dbg", "/mnt/dbg"), "");
    assert_null(path_below("/mnt/dbg2/x", "/mnt/dbg"));
}

static void id_is_read_as_people_type_it(void **state)
{
    (void)state;
    const char *const spellings[] = {"abcd01ef", "ABCD01EF", " 0xAbCd01eF\r\n", "abcd-01ef"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        const struct dbgfs_id id = dbgfs_id_read(spellings[i]);
        assert_string_equal(dbgfs_id_format(&id).hex, "abcd01ef");
    }
    const char *const others[] = {"", "ab", "abcde", "app.debug"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_int_equal(dbgfs_id_read(others[i]).size, 0);
}

static void every_store_layout_spells_its_id(void **state)
{
    (void)state;
    const char *const paths[] = {"usr/lib/debug/.build-id/ab/cd01ef.debug", ".build-id/AB/CD01EF",
                                 "cache/abcd01ef/debuginfo", "store/ab/cd01ef/executable",
                                 "_.debug/elf-buildid-sym-abcd01ef/_.debug"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const struct dbgfs_id id = id_in_path(paths[i]);
        assert_string_equal(dbgfs_id_format(&id).hex, "abcd01ef");
    }
    assert_int_equal(id_in_path("usr/bin/app.debug").size, 0);
}

static void install_path_starts_below_the_debug_directory(void **state)
{
    (void)state;
    assert_string_equal(install_path("ci/usr/lib/debug/boot/vmlinux"), "boot/vmlinux");
    assert_string_equal(install_path("out/.dwz/common"), ".dwz/common");
    assert_null(install_path("zlib/debug/app"));
}

static void control_characters_are_escaped(void **state)
{
    (void)state;
    assert_made(text_printable("a\033[2J\n\xff caf\xc3\xa9"), "a\\x1b[2J\\x0a\\xff caf\xc3\xa9");
}

static void output_appears_only_when_committed(void **state)
{
    (void)state;
    shell("mkdir out && echo old >out/file");
    for (int commits = 0; commits < 2; commits++) {
        AUTO_OUTPUT_FILE struct output_file file = {0};
        shell("test \"$(ls -A out)\" = file && grep -q old out/file");
        assert_ok(output_file_start("out/file", 0600, &file));
        assert_ok(file_write(file.fd, 0, "new", 3));
        if (commits)
            assert_ok(output_file_commit(&file));
    }
    shell("test \"$(ls -A out)\" = file && grep -q new out/file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(confined_path_never_climbs_out),
        cmocka_unit_test(path_is_below_whole_components_only),
        cmocka_unit_test(id_is_read_as_people_type_it),
        cmocka_unit_test(every_store_layout_spells_its_id),
        cmocka_unit_test(install_path_starts_below_the_debug_directory),
        cmocka_unit_test(control_characters_are_escaped),
        SCRATCH_TEST(output_appears_only_when_committed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
