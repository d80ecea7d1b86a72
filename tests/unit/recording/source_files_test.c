#include "fixtures.h"

#include "sourcecode/source_files.h"

static int set_up(void **state)
{
    const int result = scratch_enter(state);
    shell("mkdir -p src/sub && cd src && echo 'struct s { long a, b, c, d; };\n"
          "static inline long f(struct s *s) { return s->a; }' > sub/shared.h && "
          "echo '#include \"sub/shared.h\"\nint main(void) { return f(0); }' > main.c && "
          "echo '#include \"shared.h\"\nlong g(void) { return f(0); }' > sub/other.c");
    return result;
}

static void build(const char *compiler)
{
    shell("cd src && %s -fdebug-prefix-map=$PWD=/build/directory -c main.c sub/other.c && "
          "gcc -o ../app main.o other.o",
          compiler);
}

static void read_sources(const char *supplement_path, struct source_files *files)
{
    AUTO_MEMORY_FILE struct memory_file file = {0};
    AUTO_MEMORY_FILE struct memory_file supplement_file = {0};
    AUTO_ELF struct elf debug = {0};
    AUTO_ELF struct elf supplement = {0};
    assert_ok(elf_open(memory_file_load(&file, "app"), &debug));
    if (supplement_path)
        assert_ok(elf_open(memory_file_load(&supplement_file, supplement_path), &supplement));
    assert_ok(source_files_read(&debug, supplement_path ? &supplement : NULL, files));
}

static void assert_lists_the_sources(const char *supplement_path)
{
    AUTO_SOURCE_FILES struct source_files files = {0};
    AUTO_TEXTS struct texts paths = {0};
    read_sources(supplement_path, &files);
    VECTOR_EACH(file, &files)
        texts_add(&paths, file->path);
    assert_true(texts_contain(&paths, "/build/directory/main.c"));
    assert_true(texts_contain(&paths, "/build/directory/sub/other.c"));
    assert_true(texts_contain(&paths, "/build/directory/sub/shared.h"));
    assert_in_range(paths.count, 3, 4); /* clang also spells the header with "./". */
}

static void sources_are_listed_for_every_compiler_and_version(void **state)
{
    (void)state;
    static const char *const compilers[] = {
        "gcc -gdwarf-5",
        "gcc -gdwarf-2 -gz",
        "gcc -gdwarf-4 -gsplit-dwarf",
        "gcc -g -gsplit-dwarf",
        "clang-19 -gdwarf-4",
        "clang-19 -gdwarf-5",
        "clang-19 -g -gsplit-dwarf",
    };
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        build(compilers[i]);
        assert_lists_the_sources(NULL);
    }
}

static void comp_dir_comes_from_the_dwz_file(void **state)
{
    (void)state;
    build("gcc -gdwarf-4");
    shell("cp app twin && dwz -m common app twin");
    assert_lists_the_sources("common");
    AUTO_SOURCE_FILES struct source_files files = {0};
    read_sources(NULL, &files);
    assert_int_equal(files.count, 0);
}

static enum source_verdict check_first_source(const char *path)
{
    AUTO_SOURCE_FILES struct source_files files = {0};
    AUTO_MEMORY_FILE struct memory_file file = {0};
    enum source_verdict verdict = SOURCE_UNVERIFIED;
    read_sources(NULL, &files);
    assert_ok(source_file_check(files.items, memory_file_load(&file, path), &verdict));
    return verdict;
}

static void checksum_tells_an_edited_file(void **state)
{
    (void)state;
    shell("(cat src/main.c; echo) > edited.c");
    build("clang-19 -gdwarf-5");
    assert_int_equal(check_first_source("src/main.c"), SOURCE_VERIFIED);
    assert_int_equal(check_first_source("edited.c"), SOURCE_DIFFERS);
    build("gcc -gdwarf-4");
    assert_int_equal(check_first_source("edited.c"), SOURCE_UNVERIFIED);
}

static void two_files_of_one_name_match_nothing(void **state)
{
    (void)state;
    shell("mkdir one two && echo 'int main(void) {}' > one/util.c && echo 'int x;' > two/util.c && "
          "for d in one two; do (cd $d && clang-19 -g -fdebug-compilation-dir=. -c util.c); done "
          "&& gcc -o app one/util.o two/util.o");
    assert_int_equal(check_first_source("one/util.c"), SOURCE_DIFFERS);
    assert_int_equal(check_first_source("two/util.c"), SOURCE_DIFFERS);
}

/* Makes the file under a root of the test's own, and tries to open it. */
static struct dbgfs_error *open_made(const char *path, const char *command)
{
    shell("umask 022; f='root%s'; mkdir -p \"${f%%/*}\" && echo text > \"$f\" && %s", path,
          command);
    AUTO_CLOSE int fd = -1;
    return source_file_open("root", path, &fd);
}

static void real_sources_pass(void **state)
{
    (void)state;
    static const char *const paths[] = {
        "/usr/include/c++/12/stop_token",
        "/usr/include/nspr/prcpucfg.cfg",
        "/home/u/.cargo/registry/src/index/serde-1.0/src/lib.rs",
        "/home/u/.cache/bazel/_bazel_u/1f/execroot/w/bazel-out/k8/bin/ops.table",
        "/home/u/.local/toolchain/include/c++/v1/string",
        "/home/u/.hunter/src/zlib/inflate.c",
        "/home/u/ssh/secret/token.go",
        "/home/u/project/etc/parse.y",
        "/home/u/gcc/config/i386.md",
        "/home/u/project/main.cob",
        "/home/u/My Project/START.S",
        "/dev/shm/build/main.cpp",
        "/run/build/app/main.c",
    };
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        assert_ok(open_made(paths[i], "true"));
    assert_ok(open_made("/home/u/private.c", "chmod 600 $f"));
    assert_ok(open_made("/home/u/linked.c", "ln -sf private.c $f"));
    assert_ok(open_made("/home/u/pem.c", "echo '\"-----BEGIN PRIVATE KEY-----\"' > $f"));
}

static void what_is_no_source_is_refused_with_a_reason(void **state)
{
    (void)state;
    static const struct {
        const char *path, *command, *reason;
    } cases[] = {
        {"/home/u/.ssh/deploy", "true", "directory of keys"},
        {"/home/u/src/../.ssh/key.c", "true", "directory of keys"},
        {"/etc/shadow", "true", "system's own"},
        {"/proc/1/environ", "true", "system's own"},
        {"/var/log/auth", "true", "system's own"},
        {"/home/u/.netrc", "true", "hidden"},
        {"/home/u/.config/gh/hosts.yml", "true", "hidden"},
        {"/home/u/.cargo/credentials.toml", "true", "hidden"},
        {"/srv/tls/server.KEY", "true", "named like a key"},
        {"/src/link.c", "ln -sf /home/u/.ssh/deploy $f", "leads to /home/u/.ssh/deploy"},
        {"/src/other.c", "ln -sf ../etc/shadow $f", "system's own"},
        {"/src/copy.c", "echo '-----BEGIN OPENSSH PRIVATE KEY-----' > $f", "private key"},
        {"/src/notes", "chmod 600 $f", "it is private"},
        {"/src/data", "printf 'a\\0b' > $f", "not text"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(open_made(cases[i].path, cases[i].command), DBGFS_CORRUPT, cases[i].reason);
    assert_fails(open_made("/src/pipe.c", "rm $f && mkfifo $f"), DBGFS_ABSENT, "not a regular");
}

static void damaged_dwarf_is_read_or_refused(void **state)
{
    (void)state;
    build("clang-19 -g");
    uint64_t seed = 5;
    size_t accepted = 0;
    const size_t rounds = 2000;
    for (size_t round = 0; round < rounds; round++) {
        static const char *const names[] = {".debug_info", ".debug_abbrev", ".debug_line"};
        AUTO_MEMORY_FILE struct memory_file file = {0};
        AUTO_ELF struct elf debug = {0};
        AUTO_SOURCE_FILES struct source_files files = {0};
        assert_ok(elf_open(memory_file_load(&file, "app"), &debug));
        const struct elf_section *section = elf_find(&debug, names[round % COUNT_OF(names)]);
        mutate(&file.bytes, section->offset, section->size, &seed);
        accepted += !dbgfs_failed(source_files_read(&debug, NULL, &files));
    }
    assert_in_range(accepted, 1, rounds - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sources_are_listed_for_every_compiler_and_version),
        cmocka_unit_test(comp_dir_comes_from_the_dwz_file),
        cmocka_unit_test(checksum_tells_an_edited_file),
        cmocka_unit_test(two_files_of_one_name_match_nothing),
        cmocka_unit_test(real_sources_pass),
        cmocka_unit_test(what_is_no_source_is_refused_with_a_reason),
        cmocka_unit_test(damaged_dwarf_is_read_or_refused),
    };
    return cmocka_run_group_tests(tests, set_up, scratch_leave);
}
