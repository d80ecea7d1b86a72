#include "fixture.h"

#include <inttypes.h>
#include <sched.h>

static const struct address_options all_frames = {
    .addresses = true, .functions = true, .inlines = true};

static void leave_out_padding(void)
{
    shell("llvm-symbolizer-19 --obj=app -ap --no-inlines <addresses | grep -v ': ?' | "
          "grep -o '^0x[0-9a-f]*' >code && mv code addresses");
}

/* The tools differ only in how they spell what is unknown. */
static void assert_listed_addresses_agree(void)
{
    assert_ok(try_symbolize((struct name_style){0}, all_frames));
    shell("llvm-symbolizer-19 --obj=app --no-demangle -a --output-style=GNU <addresses |"
          "sed 's/ (discriminator.*//' >expected && grep -q 'b.cc:[1-9]' expected &&"
          "sed 's/:?$/:0/; s/^0x0*\\(.\\)/0x\\1/' output | diff expected -");
}

/* Compares every byte of code, padding too. */
static void assert_agrees_with_llvm(void)
{
    list_addresses("app");
    assert_listed_addresses_agree();
}

static void assert_build_agrees(const char *compiler_and_flags)
{
    build_app(compiler_and_flags);
    const bool is_split = strstr(compiler_and_flags, "-gsplit-dwarf");
    if (is_split)
        build_package();
    assert_ok(try_convert("app", is_split ? "app.package" : NULL));
    assert_agrees_with_llvm();
    shell("grep -q 'volume' output");
}

static void gcc_builds_agree_with_llvm_symbolizer(void **state)
{
    (void)state;
    assert_build_agrees("g++ -g -O0");
    assert_build_agrees("g++ -g -O2 -gz");
    assert_build_agrees("g++ -gdwarf-2 -O2 -no-pie");
    assert_build_agrees("g++ -gdwarf-4 -O2 -fdebug-types-section");
    assert_build_agrees("g++ -g -O2 -ffunction-sections -Wl,--gc-sections");
    assert_build_agrees("g++ -g -O2 -m32");
    assert_build_agrees("g++ -g -O2 -flto");
}

static void clang_builds_agree_with_llvm_symbolizer(void **state)
{
    (void)state;
    assert_build_agrees("clang++-19 -g -O2");
    assert_build_agrees("clang++-19 -g -gdwarf64 -O2");
    assert_build_agrees("clang++-19 -gline-tables-only -O2");
    assert_build_agrees("clang++-19 -g -O2 -flto -fuse-ld=lld");
    assert_build_agrees(
        "clang++-19 -gdwarf-4 -O2 -ffunction-sections -fuse-ld=lld -Wl,--gc-sections");
}

static void split_builds_agree_with_llvm_symbolizer(void **state)
{
    (void)state;
    assert_build_agrees("g++ -gdwarf-4 -gsplit-dwarf -O2");
    assert_build_agrees("g++ -gdwarf-5 -gsplit-dwarf -O2");
    assert_build_agrees("clang++-19 -gdwarf-4 -gsplit-dwarf -O2 -ffunction-sections");
    assert_build_agrees("clang++-19 -g -gsplit-dwarf -O2 -ffunction-sections");
}

static void dwz_changes_no_frame(void **state)
{
    (void)state;
    build_app("g++ -g -O2 -include cstdlib");
    convert("app");
    shell("mv app.gsym before.gsym && dwz app && readelf -wi app | grep -q DW_TAG_partial_unit");
    convert("app");
    shell("cmp app.gsym before.gsym");
}

static void missing_split_units_keep_names_and_lines(void **state)
{
    (void)state;
    build_app("clang++-19 -g -gsplit-dwarf -O2");
    shell("rm *.dwo");
    convert("app");
    assert_agrees_with_llvm();
}

static void other_machines_agree_with_llvm_symbolizer(void **state)
{
    (void)state;
    assert_build_agrees("clang++-19 --target=aarch64_be-linux-gnu -fuse-ld=lld -g -O2");
    assert_build_agrees("clang++-19 --target=powerpc-linux-gnu -fuse-ld=lld -g -O2");
    assert_build_agrees("clang++-19 --target=riscv64-linux-gnu -fuse-ld=lld -g -O2");
}

static void thumb_functions_start_at_even_addresses(void **state)
{
    (void)state;
    build_app("clang++-19 --target=thumbv7-linux-gnueabihf -fuse-ld=lld -O2");
    convert("app");
    shell("llvm-gsymutil-19 app.gsym | grep -q '%" PRIx64 " - .*\"main\"'",
          address_of("app", "main") & ~UINT64_C(1));
}

static void dsym_agrees_with_llvm_symbolizer(void **state)
{
    (void)state;
    build_mac_app("arm64");
    convert("app.dwarf");
    assert_agrees_with_llvm();
}

static void relocatable_file_reads_as_if_linked_at_zero(void **state)
{
    (void)state;
    static const char *const builds[] = {"g++ -g -O2 -r", "g++ -g -O2 -r -m32 -fno-pic",
                                         "clang++-19 -g -O2 -r"};
    write_text("script",
               "SECTIONS { .text 0 : { *(.text) *(.text.*) } /DISCARD/ : { *(.eh_frame) } }\n");
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        build_app(builds[i]);
        convert("app");
        shell("mv app app.o && ld.lld-19 -e main -T script app.o -o app");
        assert_agrees_with_llvm();
    }
}

static void llvm_gsymutil_dumps_and_looks_up_our_files(void **state)
{
    (void)state;
    build_app("g++ -g -O2");
    convert("app");
    list_addresses("app");
    leave_out_padding();
    assert_ok(try_symbolize((struct name_style){0}, (struct address_options){.inlines = true}));
    shell(
        "llvm-gsymutil-19 app.gsym >dump && grep -q InlineInfo dump && ! grep -i unsupported dump");
    shell("sed 's/$/ app.gsym/' addresses | llvm-gsymutil-19 --addresses-from-stdin |"
          "sed -n 's/.* @ //; s/ .inlined.$//; /^\\//p' >expected && grep -q shared.h:6 expected &&"
          "grep -v '?' output | diff expected -");
}

static void files_from_llvm_gsymutil_are_read(void **state)
{
    (void)state;
    build_app("clang++-19 --target=powerpc-linux-gnu -fuse-ld=lld -g -O2");
    shell("llvm-gsymutil-19 --quiet --convert app -o app.gsym >/dev/null");
    list_addresses("app");
    leave_out_padding();
    assert_listed_addresses_agree();
}

static void bytes_do_not_depend_on_the_thread_count(void **state)
{
    (void)state;
    shell("for i in $(seq 12); do for j in $(seq 40); do echo \"int f${i}_$j(int n) {return n * "
          "$j;}\";"
          "done >u$i.c; done; gcc -g -shared u*.c -o app");
    convert("app");
    shell("mv app.gsym parallel.gsym");
    cpu_set_t all;
    cpu_set_t one = {0};
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    convert("app");
    assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
    shell("cmp app.gsym parallel.gsym");
}

static void folded_functions_keep_every_name(void **state)
{
    (void)state;
    write_text("fold.c", "int first_twin(int n) { return n * 7 + 1; }\n"
                         "int second_twin(int n) { return n * 7 + 1; }\n");
    /* lld drops the DWARF of a folded function, and gold points it at the one that it kept. */
    static const char *const linkers[] = {"lld", "gold"};
    for (size_t i = 0; i < COUNT_OF(linkers); i++) {
        shell("clang-19 -g -O1 -ffunction-sections -fvisibility=hidden -shared -fuse-ld=%s "
              "-Wl,--icf=all fold.c -o app",
              linkers[i]);
        const uint64_t address = address_of("app", "first_twin");
        assert_int_equal(address, address_of("app", "second_twin"));
        convert("app");
        shell("echo %" PRIx64 " >addresses", address);
        assert_ok(try_symbolize((struct name_style){0}, (struct address_options){.json = true}));
        shell("grep first_twin output | grep second_twin | grep -q fold.c");
        shell("llvm-gsymutil-19 app.gsym >dump && grep -q first_twin dump && grep -q second_twin "
              "dump");
        shell("llvm-gsymutil-19 app.gsym --address=%" PRIu64 " | grep -q '_twin @ .*fold.c'",
              address);
    }
}

static void variants_of_one_name_are_not_aliases(void **state)
{
    (void)state;
    write_text("names.s", "__GI_make: _ZN3AC1C1Ev: _ZN3AC2C2Ev: _ZN3AC1C2Ev: nop\n");
    shell("gcc -nostdlib -shared names.s -o app");
    convert("app");
    list_addresses("app");
    assert_ok(try_symbolize((struct name_style){.demangle = true},
                            (struct address_options){.json = true}));
    shell("grep -o 'AC.::AC.' output | xargs >names");
    assert_file_is("names", "AC1::AC1 AC2::AC2\n");
    shell("! grep __GI_ output");
}

static void outer_function_goes_on_after_a_nested_one(void **state)
{
    (void)state;
    write_text("nest.s", ".type outer, @function; .type inner, @function\n"
                         "outer: .byte 0\n"
                         "label: .byte 0\n"
                         "inner: .byte 0; .size inner, 1\n"
                         ".byte 0; .size outer, 4\n"
                         ".byte 0\n"
                         "sizeless: .byte 0, 0\n");
    shell("gcc -nostdlib -shared nest.s -o app");
    convert("app");
    list_addresses("app");
    assert_ok(try_symbolize((struct name_style){0}, (struct address_options){.functions = true}));
    shell("grep -v : output | xargs >names");
    assert_file_is("names", "outer outer inner outer ?? sizeless sizeless\n");
}

static void file_that_names_no_code_is_refused(void **state)
{
    (void)state;
    build_app("g++ -O2 -static -s");
    assert_fails(try_convert("app", NULL), DBGFS_ABSENT, "neither DWARF nor symbols");
    assert_fails(try_convert("a.cc", NULL), DBGFS_CORRUPT, "not an ELF file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(gcc_builds_agree_with_llvm_symbolizer),
        SCRATCH_TEST(clang_builds_agree_with_llvm_symbolizer),
        SCRATCH_TEST(split_builds_agree_with_llvm_symbolizer),
        SCRATCH_TEST(dwz_changes_no_frame),
        SCRATCH_TEST(missing_split_units_keep_names_and_lines),
        SCRATCH_TEST(other_machines_agree_with_llvm_symbolizer),
        SCRATCH_TEST(thumb_functions_start_at_even_addresses),
        SCRATCH_TEST(dsym_agrees_with_llvm_symbolizer),
        SCRATCH_TEST(relocatable_file_reads_as_if_linked_at_zero),
        SCRATCH_TEST(llvm_gsymutil_dumps_and_looks_up_our_files),
        SCRATCH_TEST(files_from_llvm_gsymutil_are_read),
        SCRATCH_TEST(bytes_do_not_depend_on_the_thread_count),
        SCRATCH_TEST(folded_functions_keep_every_name),
        SCRATCH_TEST(variants_of_one_name_are_not_aliases),
        SCRATCH_TEST(outer_function_goes_on_after_a_nested_one),
        SCRATCH_TEST(file_that_names_no_code_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
