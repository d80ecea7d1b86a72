#include "split/fixture.h"

#include "base/text.h"
#include "format/split/dwo.h"

#include <stdio.h>

enum {
    TYPE_COUNT = 24,
    UNIT_COUNT = 4,
};

static const char *const compilers[] = {
    GCC " -O1 -gdwarf-4" TYPE_UNITS,
    GCC " -O1 -gdwarf-5" TYPE_UNITS,
    CLANG " -O1 -gdwarf-4" TYPE_UNITS,
    CLANG " -O1 -gdwarf-5" TYPE_UNITS,
    GCC " -O1 -gdwarf-5",
    /* From here on, not for clients of this machine. */
    GCC " -gdwarf-5 -gdwarf64" TYPE_UNITS,
    CLANG " --target=powerpc64-linux-gnu -gdwarf-4 -gdwarf64" TYPE_UNITS,
    CLANG " --target=powerpc-linux-gnu -gdwarf-5" TYPE_UNITS,
};

static bool needs_rewrite(const char *path)
{
    AUTO_OPENED struct opened opened;
    open_elf(path, &opened);
    return dwo_needs_rewrite(&opened.elf);
}

static void assert_symbolizer_sees_inlining(bool sees)
{
    shell("start=0x$(nm program | awk '/area/ { print $1 }') && "
          "seq $((start)) $((start + 20)) | llvm-symbolizer-19 -e program >out 2>&1; "
          "%s grep -q '^noise' out",
          sees ? "" : "!");
}

static void clients_read_units_cut_from_a_package(void **state)
{
    (void)state;
    for (size_t i = 0; i < 5; i++) {
        build_program(compilers[i]);
        const uint64_t ids[] = {id_of("first.dwo"), id_of("second.dwo")};
        pack("hidden", BOTH_UNITS);
        shell("rm *.dwo");
        assert_gdb_prints(false);
        assert_symbolizer_sees_inlining(false);
        shell("! readelf --debug-dump=info,follow-links program 2>&1 | grep -q DW_TAG_variable");

        for (size_t unit = 0; unit < COUNT_OF(ids); unit++)
            assert_ok(cut("hidden", ids[unit], BOTH_UNITS[unit]));
        assert_false(needs_rewrite("second.dwo"));
        assert_gdb_prints(true);
        assert_lldb_prints(true);
        assert_symbolizer_sees_inlining(true);
        shell("readelf --debug-dump=info,follow-links program 2>&1 | grep -q DW_TAG_variable");
        shell("! grep -q first_box second.dwo");
    }
}

static void rewrite_in_place(void)
{
    for (const char *const *path = BOTH_UNITS; *path; path++) {
        assert_true(needs_rewrite(*path));
        assert_ok(cut(*path, id_of(*path), "new"));
        shell("mv new %s", *path);
        assert_false(needs_rewrite(*path));
    }
}

static void the_sections_that_gcc_repeats_are_joined(void **state)
{
    (void)state;
    build_program(GCC " -gdwarf-5" TYPE_UNITS);
    assert_lldb_prints(false);
    rewrite_in_place();
    assert_lldb_prints(true);
    assert_gdb_prints(true);
}

static void the_macros_of_gcc_are_mended(void **state)
{
    (void)state;
    const char *ask = "gdb -nx -batch -ex 'list area' -ex 'info macro SIDES' "
                      "-ex 'info macro __GNUC__' program >out 2>&1; "
                      "grep -q 'define SIDES 4' out && grep -q 'D__GNUC__=' out";
    for (int version = 4; version <= 5; version++) {
        AUTO_FREE char *compiler = text_format(GCC " -g3 -gdwarf-%d", version);
        build_program(compiler);
        shell("! { %s; }", ask);
        rewrite_in_place();
        shell("%s", ask);
    }
}

static void only_files_that_a_client_fails_on_need_rewriting(void **state)
{
    (void)state;
    compile_units(CLANG " -gsplit-dwarf=single");
    assert_false(needs_rewrite("first.o"));
    static const char *const changes[] = {
        "llvm-objcopy-19 --compress-debug-sections=zstd",
        "objcopy --compress-debug-sections=zlib-gnu",
        "objcopy --add-section .debug_gdb_scripts=shapes.h",
    };
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        build_program(GCC " -gz");
        assert_false(needs_rewrite("first.dwo"));
        shell("for file in *.dwo; do objcopy --decompress-debug-sections $file; %s $file; done",
              changes[i]);
        rewrite_in_place();
        assert_lldb_prints(true);
    }
}

/* Types that refer to each other at random, and units that each use some of them. */
static void write_random_sources(uint64_t seed)
{
    FILE *file = fopen("types.h", "we");
    for (unsigned i = 0; i < TYPE_COUNT; i++) {
        fprintf(file, "struct t%u { enum { e%u = -%u } kind; const char *text%u;\n", i, i, i, i);
        for (uint64_t field = seeded_random(&seed) % 4; i > 0 && field > 0; field--)
            fprintf(file, "t%u f%u_%u[%u];\n", (unsigned)(seeded_random(&seed) % i), i,
                    (unsigned)field, (unsigned)field);
        fputs("};\n", file);
    }
    fclose(file);
    for (unsigned unit = 0; unit < UNIT_COUNT; unit++) {
        AUTO_FREE char *path = text_format("u%u.cc", unit);
        file = fopen(path, "we");
        fputs("#include \"types.h\"\n", file);
        /* Enough names that string indexes outgrow one byte. */
        for (uint64_t i = 1 + seeded_random(&seed) % 400; i > 0; i--)
            fprintf(file, "t%u v%u_%u;\n", (unsigned)(seeded_random(&seed) % (6 * unit + 6)), unit,
                    (unsigned)i);
        fclose(file);
    }
}

/*
 * One line for each unit, with all its entries but no offsets, forms or header. Left out too is the
 * name of the .dwo file, which is all that differs between clang's copies of a type unit.
 */
static void describe(const char *path, const char *output)
{
    shell("llvm-dwarfdump-19 --diff --debug-info --debug-types %s | "
          "grep -vE 'contents:$|file format|DW_AT_dwo_name' | "
          "sed 's/.* Unit: length.*/@/' | tr -d '\\n' | tr @ '\\n' | grep . | sort >%s && "
          "grep -q DW_TAG_member %s",
          path, output, output);
}

static void a_round_trip_through_a_package_keeps_every_entry(void **state)
{
    (void)state;
    const char *const *paths = PATHS("u0.dwo", "u1.dwo", "u2.dwo", "u3.dwo");
    for (size_t seed = 0; seed < COUNT_OF(compilers); seed++) {
        write_random_sources(seed);
        shell("%s -g -gsplit-dwarf -c u?.cc", compilers[seed]);
        pack("all.dwp", paths);
        for (size_t i = 0; paths[i]; i++) {
            assert_ok(cut("all.dwp", id_of(paths[i]), "cut.dwo"));
            /* LLVM 19 rejects all 64-bit DWARF 4, even as the compiler wrote it. */
            shell("! llvm-dwarfdump-19 --quiet --verify %s || llvm-dwarfdump-19 --quiet --verify "
                  "cut.dwo",
                  paths[i]);
            describe(paths[i], "before");
            describe("cut.dwo", "after");
            shell("cmp before after");
        }
    }
}

static void a_type_that_nothing_refers_to_stays_with_its_unit(void **state)
{
    (void)state;
    compile_units(GCC " -fno-eliminate-unused-debug-types" TYPE_UNITS);
    pack("both.dwp", BOTH_UNITS);
    assert_ok(cut("both.dwp", id_of("first.dwo"), "cut.dwo"));
    shell("llvm-dwarfdump-19 cut.dwo | grep -q only_value");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(clients_read_units_cut_from_a_package),
        SCRATCH_TEST(the_sections_that_gcc_repeats_are_joined),
        SCRATCH_TEST(the_macros_of_gcc_are_mended),
        SCRATCH_TEST(only_files_that_a_client_fails_on_need_rewriting),
        SCRATCH_TEST(a_round_trip_through_a_package_keeps_every_entry),
        SCRATCH_TEST(a_type_that_nothing_refers_to_stays_with_its_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
