#include "fixture.h"

enum {
    ROUNDS = 200
};

typedef struct dbgfs_error *attempt(void);

/* Tries damaged copies of a file, named `damaged`. Some must be refused, and all with a cause. */
static void assert_survives_damage(const char *path, attempt *try_it)
{
    AUTO_BUFFER struct buffer original = {0};
    assert_ok(file_load(path, &original));
    AUTO_FREE uint8_t *bytes = memory_allocate(original.count);
    uint64_t seed = 1;
    size_t refused = 0;
    for (int round = 0; round < ROUNDS; round++) {
        static const uint8_t extremes[] = {0, 1, 0x7f, 0x80, 0xff};
        memcpy(bytes, original.items, original.count);
        for (uint64_t left = 1 + seeded_random(&seed) % 4; left > 0; left--) {
            size_t at = seeded_random(&seed) % original.count;
            for (int i = 0; i < 8 && bytes[at] == 0; i++) /* Most zeros are padding. */
                at = seeded_random(&seed) % original.count;
            const uint64_t choice = seeded_random(&seed);
            bytes[at] = choice % 2 ? (uint8_t)(choice >> 8) : extremes[choice % COUNT_OF(extremes)];
        }
        fixture_write("damaged", bytes,
                      round % 16 ? original.count : seeded_random(&seed) % original.count);
        struct dbgfs_error *error = try_it();
        assert_true(!error || error->code == DBGFS_CORRUPT || error->code == DBGFS_LIMIT ||
                    error->code == DBGFS_ABSENT);
        refused += dbgfs_failed(error);
    }
    assert_in_range(refused, 1, ROUNDS - 1);
}

static struct dbgfs_error *look_up(void)
{
    return try_symbolize((struct name_style){.demangle = true},
                         (struct address_options){.json = true});
}

/* Whatever is written, even from damaged input, must be sound. */
static struct dbgfs_error *convert_and_look_up(const char *debug, const char *package)
{
    TRY(try_convert(debug, package));
    assert_ok(look_up());
    return NULL;
}

static struct dbgfs_error *convert_damaged_file(void)
{
    return convert_and_look_up("damaged", NULL);
}

static struct dbgfs_error *convert_with_damaged_package(void)
{
    return convert_and_look_up("app", "damaged");
}

static struct dbgfs_error *look_up_in_damaged_gsym(void)
{
    assert_int_equal(rename("damaged", "app.gsym"), 0);
    struct dbgfs_error *error = look_up();
    assert_true(!error || text_after(error->message, "app.gsym: "));
    return error;
}

static void list_some_addresses(void)
{
    list_addresses("app");
    shell("sed -i -n '1~7p' addresses");
}

static void damaged_elf_never_crashes(void **state)
{
    (void)state;
    static const char *const builds[] = {"g++ -g -O2", "clang++-19 -g -O2 -ffunction-sections",
                                         "g++ -gdwarf-4 -O2 -r"};
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        build_app(builds[i]);
        list_some_addresses();
        shell("objcopy --only-keep-debug app app.debug");
        assert_survives_damage("app.debug", convert_damaged_file);
    }
}

static void damaged_package_never_crashes(void **state)
{
    (void)state;
    build_app("g++ -g -gsplit-dwarf -O2");
    build_package();
    list_some_addresses();
    assert_survives_damage("app.package", convert_with_damaged_package);
}

static void damaged_macho_never_crashes(void **state)
{
    (void)state;
    build_mac_app("arm64");
    list_some_addresses();
    assert_survives_damage("app.dwarf", convert_damaged_file);
}

static void damaged_gsym_gives_an_error_that_names_it(void **state)
{
    (void)state;
    build_app("g++ -g -O2");
    list_some_addresses();
    convert("app");
    assert_survives_damage("app.gsym", look_up_in_damaged_gsym);
}

/* Builds `app` with one unit: the assembly of its entries, and of .debug_ranges. */
static void build_unit(const char *entries, const char *ranges)
{
    AUTO_FREE char *text = text_format(
        "f: .fill 64\n"
        ".section .debug_abbrev\n"
        ".byte 1, 0x11, 1, 0, 0\n"                      /* A unit. */
        ".byte 2, 0x2e, 1, 0x11, 1, 0x12, 0x0b, 0, 0\n" /* A subprogram: low_pc, high_pc. */
        ".byte 3, 0x1d, 1, 0x31, 0x11, 0, 0\n"          /* A call with children: origin. */
        ".byte 4, 0x1d, 0, 0x55, 0x17, 0, 0, 0\n"       /* A call: ranges. */
        ".section .debug_info\n"
        ".long 2f - 1f; 1: .short 4; .long 0; .byte 8, 1, 2; .quad f; .byte 64\n"
        "%s\n2:\n"
        ".section .debug_ranges\n%s\n",
        entries, ranges);
    write_text("unit.s", text);
    shell("gcc -nostdlib -shared unit.s -o app");
}

static void entry_that_is_its_own_origin_does_not_hang(void **state)
{
    (void)state;
    build_unit(".byte 3, 22", "");
    convert("app");
    shell("llvm-gsymutil-19 app.gsym | grep -q '\"f\"'");
}

static void endless_inlining_is_refused(void **state)
{
    (void)state;
    build_unit(".rept 2000; .byte 3, 0; .endr", "");
    assert_fails(try_convert("app", NULL), DBGFS_LIMIT, "more than 1024 deep");
}

static void one_long_list_for_many_entries_is_refused(void **state)
{
    (void)state;
    build_unit(".rept 20000; .byte 4; .long 0; .endr",
               ".rept 20000; .quad 1, 2; .endr; .quad 0, 0");
    assert_fails(try_convert("app", NULL), DBGFS_LIMIT, "reuses its tables");
}

static void many_names_within_one_long_string_are_refused(void **state)
{
    (void)state;
    write_text("unit.s",
               "f: .fill 10000\n"
               ".section .debug_str; .fill 100000, 1, 'a'; .byte 0\n"
               ".section .debug_abbrev; .byte 1, 0x11, 1, 0, 0\n"
               ".byte 2, 0x2e, 0, 0x11, 1, 0x12, 0x0b, 3, 0x0e, 0, 0, 0\n"
               ".section .debug_info\n"
               ".long 2f - 1f; 1: .short 4; .long 0; .byte 8, 1\n"
               "i = 0; .rept 10000; .byte 2; .quad f + i; .byte 1; .long i; i = i + 1; .endr\n"
               "2:\n");
    shell("gcc -nostdlib -shared unit.s -o app");
    assert_fails(try_convert("app", NULL), DBGFS_LIMIT, "names");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(damaged_elf_never_crashes),
        SCRATCH_TEST(damaged_package_never_crashes),
        SCRATCH_TEST(damaged_macho_never_crashes),
        SCRATCH_TEST(damaged_gsym_gives_an_error_that_names_it),
        SCRATCH_TEST(entry_that_is_its_own_origin_does_not_hang),
        SCRATCH_TEST(endless_inlining_is_refused),
        SCRATCH_TEST(one_long_list_for_many_entries_is_refused),
        SCRATCH_TEST(many_names_within_one_long_string_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
