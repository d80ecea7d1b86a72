#include "fixture.h"

#include "base/text.h"
#include "format/supplement/merge.h"

#include <dwarf.h>

enum {
    MUTATIONS = 1500
};

static void only_what_is_reached_is_taken(void **state __attribute__((unused)))
{
    fixture_build(C_COMPILER, "");
    shell("grep -q stranger hidden && ! grep -q stranger merged && "
          "! grep -q abscissa packed && grep -q abscissa merged");
}

static void compressed_inputs_give_the_same_dwarf(void **state __attribute__((unused)))
{
    fixture_build(CXX_COMPILER " -g3", "");
    shell("readelf -w merged >expected && objcopy --compress-debug-sections=zlib packed && "
          "objcopy --compress-debug-sections=zstd hidden");
    assert_ok(fixture_merge("packed", "hidden"));
    shell("readelf -w merged | cmp - expected && mv merged first");
    assert_ok(fixture_merge("packed", "hidden"));
    shell("cmp merged first");
}

static void supplement_of_another_build_is_refused(void **state __attribute__((unused)))
{
    static const char *const options[] = {"", "-5"};
    fixture_compile(C_COMPILER);
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        shell("cp plain a && cp plain b && dwz %s -m wrong a b", options[i]);
        fixture_pack(options[i]);
        assert_fails(fixture_merge("packed", "wrong"), DBGFS_CORRUPT, "another build");
        assert_fails(fixture_merge("packed", NULL), DBGFS_ABSENT, "needs common");
    }
}

static void dwarf_2_with_wide_addresses_is_refused(void **state __attribute__((unused)))
{
    fixture_compile(C_COMPILER " -gdwarf-2");
    fixture_pack("");
    assert_fails(fixture_merge("packed", "common"), DBGFS_CORRUPT, "another size");
}

static void index_of_other_units_is_removed(void **state __attribute__((unused)))
{
    fixture_compile(C_COMPILER);
    fixture_pack("");
    shell("gdb-add-index plain && objcopy --dump-section .gdb_index=index plain && "
          "objcopy --add-section .gdb_index=index --add-section .debug_names=index packed indexed");
    assert_ok(fixture_merge("indexed", "common"));
    shell("! readelf -S merged | grep -E 'gdb_index|debug_names'");
}

/* A DWARF 5 unit with 64-bit offsets and a table of one file, which dwz never writes. */
static void assemble(const char *path, int is_supplement, const char *strings, int file_form,
                     const char *abbrevs, const char *entries)
{
    AUTO_FREE char *text = text_format(
        ".section .debug_sup; .short 5; .byte %d, 0, 0\n"
        ".section .debug_line; .long -1; .quad 2f - 1f; 1: .short 5; .byte 8, 0; .quad 2f - 1f\n"
        "1: .byte 1, 1, 1, 0, 1, 1, 1, 1, 8, 1; .asciz \"/\"; .byte 1, 1, %d, 1; .quad 7; 2:\n"
        ".section .debug_abbrev; .byte %s, 0\n"
        ".section .debug_info; .long -1; .quad 2f - 1f; 1: .short 5; .byte %d, 8; .quad 0\n"
        "%s; 2:\n%s\n",
        is_supplement, file_form, abbrevs, is_supplement ? DW_UT_partial : DW_UT_compile, entries,
        strings);
    fixture_write("a.s", text, strlen(text));
    shell("as --64 a.s -o a.o && ld -shared a.o -o %s", path);
}

static void wide_offsets_and_names_in_line_tables_are_merged(void **state __attribute__((unused)))
{
    /* A partial unit with a line table, and in it a base type with a DW_FORM_strp name. */
    assemble("common", 1,
             ".section .debug_str; .asciz \"unused\", \"own.c\", \"wide\"\n"
             ".section .debug_line_str; .asciz \"unused\", \"shared.h\"",
             DW_FORM_line_strp, "1, 0x3c, 1, 0x10, 0x17, 0, 0, 2, 0x24, 0, 3, 0x0e, 0, 0",
             ".byte 1; .quad 0; .byte 2; .quad 13; .byte 0");
    /* A compile unit with a line table, and in it a variable with a DW_FORM_ref_sup8 type. */
    assemble("packed", 0, "", DW_FORM_strp_sup,
             "1, 0x11, 1, 0x10, 0x17, 0, 0, 2, 0x34, 0, 0x49, 0x24, 0, 0",
             ".byte 1; .quad 0; .byte 2; .quad 33; .byte 0");
    assert_ok(fixture_merge("packed", "common"));
    shell("llvm-dwarfdump-19 --debug-info --debug-line merged >out && ! grep -q unused merged && "
          "grep -Pzq '(?s)AT_type[^\\n]*\"wide\".*\"own.c\".*\"shared.h\"' out");
}

static bool has_partial_units(const char *path)
{
    struct extent file = fixture_open(path);
    AUTO_ELF struct elf elf = {0};
    bool result;
    assert_ok(elf_open(file, &elf));
    assert_ok(supplement_has_partial_units(&elf, &result));
    file_close(&file.fd);
    return result;
}

static void partial_units_are_noticed(void **state __attribute__((unused)))
{
    static const char *const compilers[] = {C_COMPILER " -gdwarf-4", C_COMPILER " -gdwarf-5"};
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        fixture_compile(compilers[i]);
        shell("dwz plain -o packed && objcopy --compress-debug-sections packed && "
              "strip plain -o stripped");
        assert_true(has_partial_units("packed"));
        assert_false(has_partial_units("plain"));
        assert_false(has_partial_units("stripped"));
    }
}

/* Writes `mutant`: the file with a few bytes changed in one section that is not loaded. */
static void mutate(const char *path, uint64_t *seed)
{
    struct extent file = fixture_open(path);
    AUTO_ELF struct elf elf = {0};
    AUTO_BUFFER struct buffer bytes = {0};
    assert_ok(elf_open(file, &elf));
    assert_ok(extent_load(file, 0, file.size, &bytes));
    file_close(&file.fd);
    const struct elf_section *section;
    do
        section = &elf.sections.items[seeded_random(seed) % elf.sections.count];
    while (section->type != SHT_PROGBITS || section->flags & SHF_ALLOC || section->size == 0);
    for (uint64_t left = 1 + seeded_random(seed) % 4; left > 0; left--) {
        /* Headers are at the start, so favour it. */
        const uint64_t span = 1 + ((section->size - 1) >> seeded_random(seed) % 8);
        bytes.items[section->offset + seeded_random(seed) % span] = (uint8_t)seeded_random(seed);
    }
    fixture_write("mutant", bytes.items, bytes.count);
}

static void damage_gives_an_error_or_a_file(void **state __attribute__((unused)))
{
    static const char *const compilers[] = {CXX_COMPILER " -g3 -gdwarf-4", CXX_COMPILER " -g3"};
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        fixture_compile(compilers[i]);
        shell("gdb-add-index plain");
        fixture_pack(i == 0 ? "" : "-5");
        size_t refused = 0;
        for (size_t round = 0; round < MUTATIONS; round++) {
            const bool in_debug = round % 2 == 0;
            mutate(in_debug ? "packed" : "common", &seed);
            struct dbgfs_error *error =
                in_debug ? fixture_merge("mutant", "common") : fixture_merge("packed", "mutant");
            refused += dbgfs_error_catch(&error, DBGFS_CORRUPT);
            assert_ok(error);
        }
        assert_in_range(refused, MUTATIONS / 10, MUTATIONS - MUTATIONS / 10);
    }
}

int main(void)
{
    unsetenv("DEBUGINFOD_URLS");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_is_reached_is_taken),
        cmocka_unit_test(compressed_inputs_give_the_same_dwarf),
        cmocka_unit_test(supplement_of_another_build_is_refused),
        cmocka_unit_test(dwarf_2_with_wide_addresses_is_refused),
        cmocka_unit_test(index_of_other_units_is_removed),
        cmocka_unit_test(wide_offsets_and_names_in_line_tables_are_merged),
        cmocka_unit_test(partial_units_are_noticed),
        cmocka_unit_test(damage_gives_an_error_or_a_file),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
