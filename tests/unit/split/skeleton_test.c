#include "split/fixture.h"

static const char *const compilers[] = {
    GCC " -gdwarf-4",   GCC " -gdwarf-5",           CLANG " -gdwarf-4",
    CLANG " -gdwarf-5", GCC " -gdwarf-5 -gdwarf64", GCC " -gdwarf-5 -gz" TYPE_UNITS,
};

static void assert_lists_both_units(const char *path, const char *first, const char *second)
{
    AUTO_SKELETONS struct skeletons skeletons = skeletons_of(path);
    AUTO_FREE char *directory = getcwd(NULL, 0);
    assert_int_equal(skeletons.count, 2);
    assert_string_equal(skeletons.items[0].name, first);
    assert_string_equal(skeletons.items[1].name, second);
    VECTOR_EACH(skeleton, &skeletons) {
        AUTO_SPLIT_UNITS struct split_units units = units_of(skeleton->name);
        assert_int_equal(skeleton->id, units.items[0].id);
        assert_int_equal(skeleton->version, units.items[0].version);
        assert_string_equal(skeleton->directory, directory);
    }
}

static void rename_units(const char *path, const char *output)
{
    AUTO_OPENED struct opened opened;
    open_elf(path, &opened);
    AUTO_SKELETONS struct skeletons skeletons = skeletons_of(path);
    AUTO_ELF_OUTPUT struct elf_output copy;
    assert_ok(elf_output_copy(&opened.elf, &copy));
    assert_ok(skeleton_rename(&copy, &skeletons.items[0], "one.dwo"));
    assert_ok(skeleton_rename(&copy, &skeletons.items[1], "two.dwo"));
    AUTO_CLOSE int fd = fixture_create(output);
    assert_ok(elf_output_write(&copy, fd));
}

static void skeletons_name_their_units_in_programs_and_debug_files(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        build_program(compilers[i]);
        assert_lists_both_units("program", "first.dwo", "second.dwo");
        shell("objcopy --only-keep-debug --compress-debug-sections=zstd program program.debug");
        assert_lists_both_units("program.debug", "first.dwo", "second.dwo");
    }
}

static void relocatable_files_are_read_and_renamed_through_their_relocations(void **state)
{
    (void)state;
    static const char *const targets[] = {
        GCC " -gdwarf-4",
        GCC " -gdwarf-5" TYPE_UNITS,
        CLANG " --target=i386-linux-gnu -gdwarf-4",
        CLANG " --target=powerpc64-linux-gnu",
        CLANG " --target=powerpc-linux-gnu",
        CLANG " --target=mips64el-linux-gnu",
        CLANG " --target=aarch64-linux-gnu",
    };
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        compile_units(targets[i]);
        shell("ld.lld-19 -r first.o second.o -o module.ko");
        assert_lists_both_units("module.ko", "first.dwo", "second.dwo");
        rename_units("module.ko", "renamed.ko");
        shell("mv first.dwo one.dwo && mv second.dwo two.dwo");
        assert_lists_both_units("renamed.ko", "one.dwo", "two.dwo");
        shell("llvm-dwarfdump-19 renamed.ko 2>&1 | grep -q 'dwo_name.*\"two.dwo\"'");
    }
}

static void debuggers_follow_the_new_names(void **state)
{
    (void)state;
    for (size_t i = 0; i < 4; i++) {
        build_program(compilers[i]);
        shell("mv first.dwo one.dwo && mv second.dwo two.dwo");
        assert_gdb_prints(false);
        rename_units("program", "renamed");
        shell("mv renamed program");
        assert_gdb_prints(true);
        assert_lldb_prints(true);
    }
}

struct counting_reader {
    struct reader reader;
    struct extent file;
    uint64_t count;
};

static struct dbgfs_error *read_and_count(struct reader *reader, uint64_t offset, void *bytes,
                                          size_t size)
{
    struct counting_reader *counting = (struct counting_reader *)reader;
    counting->count += size;
    return extent_read(counting->file, offset, bytes, size);
}

static uint64_t bytes_read_to_find(const char *path, size_t count)
{
    struct counting_reader counting = {.reader.read = read_and_count, .file = fixture_open(path)};
    AUTO_CLOSE int fd = counting.file.fd;
    AUTO_ELF struct elf elf = {0};
    assert_ok(elf_open((struct extent){fd, 0, counting.file.size, &counting.reader}, &elf));
    counting.count = 0;
    AUTO_SKELETONS struct skeletons skeletons = {0};
    assert_ok(skeletons_read(&elf, &skeletons));
    assert_int_equal(skeletons.count, count);
    return counting.count;
}

static void ordinary_units_are_hardly_read(void **state)
{
    (void)state;
    compile_units(CLANG);
    shell("seq 20000 | sed 's/.*/int v&;/' >large.c && gcc -g -c large.c -o gcc.o && "
          "clang-19 -g -c large.c -o clang.o && gcc first.o gcc.o second.o -o mixed");
    assert_int_equal(bytes_read_to_find("gcc.o", 0), 0);
    assert_int_equal(bytes_read_to_find("clang.o", 0), section_size("clang.o", ".debug_abbrev"));
    assert_true(bytes_read_to_find("mixed", 2) < section_size("mixed", ".debug_info") / 10);
    shell("objcopy --compress-debug-sections mixed");
    assert_lists_both_units("mixed", "first.dwo", "second.dwo");
}

static void a_corrupt_skeleton_does_not_hide_the_next(void **state)
{
    (void)state;
    build_program(GCC " -gdwarf-5");
    patch_section("program", ".debug_info", 20, 99, 1); /* The code of the first entry. */
    AUTO_OPENED struct opened opened;
    open_elf("program", &opened);
    AUTO_SKELETONS struct skeletons skeletons = {0};
    assert_fails(skeletons_read(&opened.elf, &skeletons), DBGFS_CORRUPT, "unknown code");
    assert_int_equal(skeletons.count, 1);
    assert_string_equal(skeletons.items[0].name, "second.dwo");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(skeletons_name_their_units_in_programs_and_debug_files),
        SCRATCH_TEST(relocatable_files_are_read_and_renamed_through_their_relocations),
        SCRATCH_TEST(debuggers_follow_the_new_names),
        SCRATCH_TEST(ordinary_units_are_hardly_read),
        SCRATCH_TEST(a_corrupt_skeleton_does_not_hide_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
