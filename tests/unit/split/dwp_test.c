#include "split/fixture.h"

#include "base/text.h"

#include <sys/resource.h>

static void packages_verify_and_list_their_units(void **state)
{
    (void)state;
    static const struct {
        const char *compiler;
        unsigned version;
    } builds[] = {
        {GCC " -O1 -gdwarf-4" TYPE_UNITS, 2},
        {GCC " -O1 -gdwarf-5" TYPE_UNITS, 5},
        {GCC " -gdwarf-5 -gz -g3", 5},
        {GCC " -gdwarf-5 -gdwarf64" TYPE_UNITS, 5},
        {CLANG " -O1 -gdwarf-4 -fdebug-macro" TYPE_UNITS, 2},
        {CLANG " -O1 -gdwarf-5 -fdebug-macro" TYPE_UNITS, 5},
        {CLANG " --target=i386-linux-gnu" TYPE_UNITS, 5},
        {CLANG " --target=powerpc64-linux-gnu" TYPE_UNITS, 5},
        {CLANG " --target=powerpc-linux-gnu -gdwarf-4" TYPE_UNITS, 2},
    };
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        compile_units(builds[i].compiler);
        pack("both.dwp", BOTH_UNITS);
        assert_verifies("both.dwp");
        AUTO_SPLIT_UNITS struct split_units units = units_of("both.dwp");
        assert_int_equal(units.kind, SPLIT_PACKAGE);
        assert_int_equal(units.index_version, builds[i].version);
        assert_int_equal(units.problems.count, 0);
        assert_int_equal(units.count, 2);
        assert_int_equal(units.items[1].id, id_of("second.dwo"));
        assert_string_equal(units.items[1].name, "second.cc");

        pack("again.dwp", BOTH_UNITS);
        pack("repacked.dwp", PATHS("both.dwp"));
        shell("cmp both.dwp again.dwp && cmp both.dwp repacked.dwp");
    }
}

static void debuggers_read_packages(void **state)
{
    (void)state;
    static const char *const compilers[] = {GCC " -gdwarf-4" TYPE_UNITS, CLANG " -gdwarf-4",
                                            GCC " -gdwarf-5" TYPE_UNITS, CLANG " -gdwarf-5"};
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        build_program(compilers[i]);
        pack("hidden", BOTH_UNITS);
        shell("rm *.dwo");
        assert_lldb_prints(false);
        shell("mv hidden program.dwp");
        assert_lldb_prints(true);
        if (strstr(compilers[i], "-gdwarf-4")) /* gdb 13 crashes on any version 5 package. */
            assert_gdb_prints(true);
    }
}

static void types_and_strings_are_stored_once(void **state)
{
    (void)state;
    compile_units(CLANG TYPE_UNITS);
    pack("both.dwp", BOTH_UNITS);
    shell("test $(strings both.dwp | grep -c '^across$') -eq 1");
    shell("test $(llvm-dwarfdump-19 both.dwp | grep -c '\"across\"') -eq 1");
    shell("llvm-dwp-19 first.dwo second.dwo -o llvm.dwp && "
          "test $(stat -c %%s both.dwp) -le $(stat -c %%s llvm.dwp)");
}

static void units_come_from_objects_and_other_packages(void **state)
{
    (void)state;
    build_program(CLANG " -gdwarf-4" TYPE_UNITS);
    /* The second unit comes first, so it must take over types that were stored with the other. */
    const struct dwp_unit units[] = {{id_of("second.dwo"), 0}, {id_of("first.dwo"), 1}};
    shell("llvm-dwp-19 first.dwo second.dwo -o llvm.dwp && dwp first.dwo -o gnu.dwp && rm *.dwo");
    AUTO_DWP_REPORT struct dwp_report report = {0};
    assert_ok(pack_units("program.dwp", PATHS("llvm.dwp", "gnu.dwp"), units, 2, &report));
    assert_int_equal(report.packed, 2);
    assert_verifies("program.dwp");
    assert_gdb_prints(true);

    build_program(CLANG " -gsplit-dwarf=single");
    AUTO_SPLIT_UNITS struct split_units single = units_of("first.o");
    assert_int_equal(single.kind, SPLIT_OBJECT);
    pack("program.dwp", PATHS("first.o", "second.o"));
    shell("rm *.o");
    assert_lldb_prints(true);
}

static void every_unit_of_an_lto_object_is_packed(void **state)
{
    (void)state;
    shell("echo 'int main(void) { return 0; }' >a.c && echo 'char other(void) { return 1; }' >b.c");
    shell("clang-19 -g -gsplit-dwarf -flto -fuse-ld=lld -Wl,-E,--lto-O0 a.c b.c -o program "
          "-Wl,-mllvm,-split-dwarf-cross-cu-references");
    AUTO_SPLIT_UNITS struct split_units loose = units_of("program_dwo/0.dwo");
    assert_int_equal(loose.kind, SPLIT_LOOSE);
    assert_int_equal(loose.count, 2);
    pack("program.dwp", PATHS("program_dwo/0.dwo"));
    AUTO_SPLIT_UNITS struct split_units packed = units_of("program.dwp");
    assert_int_equal(packed.count, 2);
    assert_verifies("program.dwp");
}

static void a_rust_program_is_debugged_from_its_package(void **state)
{
    (void)state;
    shell("echo 'pub struct Point { pub across: i32 } "
          "#[no_mangle] pub static ORIGIN: Point = Point { across: 41 }; "
          "fn main() { std::process::exit(unsafe { std::ptr::read_volatile(&ORIGIN) }.across) }' "
          ">app.rs");
    /* Split DWARF is an unstable option in Debian 12's rustc. */
    shell("RUSTC_BOOTSTRAP=1 rustc -g -Zunstable-options -Csplit-debuginfo=packed app.rs && "
          "mv app.dwp rustc.dwp && rm -f *.dwo");
    const char *print = "gdb -nx -batch -ex 'print app::ORIGIN' app 2>&1 | grep -q 'across: 41'";
    shell("! %s", print);
    pack("app.dwp", PATHS("rustc.dwp"));
    shell("%s", print);
}

static void a_repeated_id_is_packed_once(void **state)
{
    (void)state;
    compile_units(GCC);
    pack("once.dwp", BOTH_UNITS);
    pack("twice.dwp", PATHS("first.dwo", "first.dwo", "second.dwo", "once.dwp"));
    shell("cmp once.dwp twice.dwp");
}

static void mixed_versions_are_packed_and_what_is_lost_is_reported(void **state)
{
    (void)state;
    compile_units(GCC " -O1 -gdwarf-4");
    shell("g++ -g -gdwarf-5 -gsplit-dwarf -c first.cc && gcc first.o second.o -o program");
    const struct dwp_unit units[] = {{id_of("second.dwo"), 1}, {id_of("first.dwo"), 0}};
    AUTO_DWP_REPORT struct dwp_report report = {0};
    assert_ok(pack_units("program.dwp", BOTH_UNITS, units, 2, &report));
    assert_int_equal(report.index_version, 5);
    assert_int_equal(report.problems.count, 1);
    assert_int_equal(report.problems.items[0].unit, 0);
    assert_true(report.problems.items[0].is_packed);
    assert_fails(TAKE(report.problems.items[0].error), DBGFS_LIMIT, "location lists");
    shell("rm *.dwo");
    assert_lldb_prints(true);
}

static void there_may_be_more_inputs_than_descriptors(void **state)
{
    (void)state;
    compile_units(CLANG);
    AUTO_BUFFER struct buffer bytes = {0};
    assert_ok(file_load("first.dwo", &bytes));
    AUTO_TEXTS struct texts paths = {0};
    for (uint64_t i = 0, seed = 1; i < 500; i++) {
        VECTOR_PUSH(&paths, text_format("%zu.dwo", paths.count));
        fixture_write(paths.items[i], bytes.items, bytes.count);
        patch_section(paths.items[i], ".debug_info.dwo", 12, seeded_random(&seed) << 32 | i, 8);
    }
    VECTOR_PUSH(&paths, NULL);
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, limit.rlim_max}), 0);
    pack("many.dwp", (const char *const *)paths.items);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
    AUTO_SPLIT_UNITS struct split_units units = units_of("many.dwp");
    assert_int_equal(units.count, 500);
    assert_verifies("many.dwp");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(packages_verify_and_list_their_units),
        SCRATCH_TEST(debuggers_read_packages),
        SCRATCH_TEST(types_and_strings_are_stored_once),
        SCRATCH_TEST(units_come_from_objects_and_other_packages),
        SCRATCH_TEST(every_unit_of_an_lto_object_is_packed),
        SCRATCH_TEST(a_rust_program_is_debugged_from_its_package),
        SCRATCH_TEST(a_repeated_id_is_packed_once),
        SCRATCH_TEST(mixed_versions_are_packed_and_what_is_lost_is_reported),
        SCRATCH_TEST(there_may_be_more_inputs_than_descriptors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
