/* Real clients on merged files. The control is the file as dwz left it. */
#include "fixture.h"

#include "base/text.h"

#define GDB "gdb -nx -batch -iex 'set debug-file-directory /nonexistent' "
#define LLDB "lldb-19 -x -b "
#define FOREIGN "-nostdlib -shared -fPIC "
#define CLANG "clang-19 -gdwarf-4 -fuse-ld=lld " FOREIGN

/* `command` reads the file $f. Its output has `expected` for `merged`, but not for `packed`. */
static void assert_only_merged_gives(const char *command, const char *expected)
{
    shell("f=merged; (%s) >out 2>&1; grep -Pzq '%s' out || { cat out; false; }", command, expected);
    shell("f=packed; ! (%s) 2>&1 | grep -Pzq '%s'", command, expected);
}

/* The start of the inlined call in the first unit. */
#define PC                                                                                         \
    "$(llvm-dwarfdump-19 plain | grep -A9 TAG_inlined | grep -A8 'origin.*doubled' | "             \
    "grep -Pom1 '(low_pc\\s+\\(|\\[)\\K0x\\w+')"

static void assert_inlined_frame_is_named(void)
{
    assert_only_merged_gives("llvm-symbolizer-19 --obj $f " PC,
                             "doubled.*\\n.*shared.h:\\d+.*\\nfirst_function");
    assert_only_merged_gives(LLDB "-o \"image lookup -a " PC "\" -o 'type lookup point' $f",
                             "(?s)inlined. doubled.*long abscissa;");
}

static void gdb_answers_as_before_dwz(void **state __attribute__((unused)))
{
    static const char *const builds[][2] = {
        {C_COMPILER " -g3 -gdwarf-5", ""},          {C_COMPILER " -g3 -gdwarf-4", ""},
        {C_COMPILER " -g3 -gdwarf-5", "-5"},        {CXX_COMPILER " -g3 -gdwarf-5", "-5"},
        {CXX_COMPILER " -g3 -gdwarf-3", ""},        {CXX_COMPILER " -g3 -m32 " FOREIGN, ""},
        {C_COMPILER " -gdwarf-2 -m32 " FOREIGN, ""}};
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        fixture_build(builds[i][0], builds[i][1]);
        shell("for f in plain merged packed; do " GDB "-ex 'ptype point' "
              "-ex 'ptype/o struct local' -ex 'info line first_function' -ex 'info scope main' "
              "-ex 'info address origin' -ex 'list main' -ex 'info macro SHARED_LIMIT' "
              "-ex 'info macros main' $f >$f.out 2>&1; done; "
              "grep -q piece689 plain.out && diff plain.out merged.out && "
              "! cmp -s plain.out packed.out");
    }
}

static void llvm_reads_every_class_and_byte_order(void **state __attribute__((unused)))
{
    static const char *const compilers[] = {
        C_COMPILER " -gdwarf-4",
        CXX_COMPILER " -m32 " FOREIGN,
        CLANG "--target=powerpc-linux-gnu",
        CLANG "--target=powerpc64-linux-gnu -x c++ -fno-rtti",
    };
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        fixture_build(compilers[i], "");
        shell("cp hidden common");
        assert_inlined_frame_is_named();
    }
}

static void debug_sup_works_in_every_client(void **state __attribute__((unused)))
{
    fixture_build(C_COMPILER " -g3", "-5");
    assert_inlined_frame_is_named();
    assert_only_merged_gives("eu-addr2line -fi -e $f " PC, "doubled inlined at");
    assert_only_merged_gives("readelf -wi $f", "DW_AT_name .*abscissa");
    assert_only_merged_gives("readelf -wm $f", "SHARED_LIMIT 77");
    assert_only_merged_gives("valgrind -q ./$f crash; true", "by .*first_function .body.h:17");
    shell("readelf -w merged 2>errors | tee dump | grep -q abscissa; ! grep . errors && "
          "! grep -E '_sup|_alt|<alt ' dump && ! readelf -S merged | grep -E 'debug_sup|altlink'");
}

#define LLDB_SESSION                                                                               \
    LLDB "-o 'b shared.h:15' -o run -o up -o 'p *where' -o 'p where->kind()' -o kill $f"

static void lldb_joins_a_class_to_its_declaration(void **state __attribute__((unused)))
{
    fixture_build(CXX_COMPILER, "");
    shell("cp hidden common");
    assert_only_merged_gives(LLDB_SESSION, "(?s)abscissa = 3, ordinate = 4.*int. 42");
}

static void lldb_reads_dwz_output_that_has_no_link(void **state __attribute__((unused)))
{
    fixture_compile(CXX_COMPILER " -gdwarf-4");
    shell("dwz plain -o packed");
    assert_ok(fixture_merge("packed", NULL));
    assert_only_merged_gives(LLDB_SESSION, "(?s)abscissa = 3, ordinate = 4.*int. 42");
}

static void implicit_pointers_follow_entries_that_move(void **state __attribute__((unused)))
{
    for (int version = 3; version <= 5; version++) {
        AUTO_FREE char *compiler = text_format(CXX_COMPILER " -gdwarf-%d", version);
        fixture_build(compiler, "");
        assert_only_merged_gives(GDB "-ex 'b shared.h:15' -ex run -ex 'p value' -ex 'p *value' $f",
                                 "<synthetic pointer>\\n.2 = 7\\n");
    }
}

static void assert_index_serves(void)
{
    assert_ok(fixture_merge("packed", "common"));
    shell("rm common");
    assert_only_merged_gives(GDB "-ex 'maint print objfiles' -ex 'ptype point' "
                                 "-ex 'ptype struct local' -ex 'info line *second_function' $f",
                             "(?s)gdb_index: version.*abscissa.*member689.*Line \\d+ of");
}

static void gdb_index_from_before_dwz_stays_in_use(void **state __attribute__((unused)))
{
    fixture_compile(CXX_COMPILER);
    shell("gdb-add-index plain && gdb-add-index neighbour");
    fixture_pack("");
    assert_index_serves();
}

static void gdb_index_from_after_dwz_stays_in_use(void **state __attribute__((unused)))
{
    fixture_compile(C_COMPILER);
    fixture_pack("");
    shell("gdb-add-index packed");
    assert_index_serves();
}

int main(void)
{
    unsetenv("DEBUGINFOD_URLS");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gdb_answers_as_before_dwz),
        cmocka_unit_test(llvm_reads_every_class_and_byte_order),
        cmocka_unit_test(debug_sup_works_in_every_client),
        cmocka_unit_test(lldb_joins_a_class_to_its_declaration),
        cmocka_unit_test(lldb_reads_dwz_output_that_has_no_link),
        cmocka_unit_test(implicit_pointers_follow_entries_that_move),
        cmocka_unit_test(gdb_index_from_before_dwz_stays_in_use),
        cmocka_unit_test(gdb_index_from_after_dwz_stays_in_use),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
