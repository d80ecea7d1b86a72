#include "fixture.h"

#include "format/dwarf/line.h"
#include "format/gsym/gsym.h"
#include "format/macho.h"

/* Writes the path of each file of the first line table to `paths`, and any MD5 to `sums`. */
static void list_files(void)
{
    const struct extent file = fixture_open("app");
    AUTO_ELF struct elf elf = {0};
    AUTO_DWARF_SECTIONS struct dwarf_sections sections = {0};
    AUTO_LINE_TABLE struct line_table table = {0};
    assert_ok(elf_open(file, &elf));
    assert_ok(dwarf_sections_load(&elf, false, LINE_SECTIONS, &sections));
    assert_ok(line_table_open(&sections, 0, &table));
    shell(": >paths; : >sums");
    VECTOR_EACH(entry, &table.files) {
        AUTO_FREE char *path = line_file_path(entry, "/build");
        if (*entry->name)
            shell("echo %s >>paths", path);
        if (entry->md5) {
            const struct dbgfs_id sum = dbgfs_id_from_bytes(entry->md5, LINE_MD5_SIZE);
            shell("echo '%s  .%s' >>sums", dbgfs_id_format(&sum).hex, text_after(path, "/build"));
        }
    }
    close(file.fd);
}

static void line_tables_list_their_files_in_every_version(void **state)
{
    (void)state;
    for (int version = 2; version <= 5; version++) {
        AUTO_FREE char *command =
            text_format("clang++-19 -gdwarf-%d -fdebug-compilation-dir=/build", version);
        build_app(command);
        list_files();
        assert_file_is("paths", "/build/a.cc\n/build/./include/shared.h\n");
    }
    shell("md5sum --quiet -c sums");
}

static void universal_file_lists_its_slices(void **state)
{
    (void)state;
    build_mac_app("x86_64");
    shell("mv app intel");
    build_mac_app("arm64");
    shell("llvm-lipo-19 -create intel app.dwarf -output both");
    const struct extent file = fixture_open("both");
    CLEANUP(macho_slices_close) struct macho_slices slices = {0};
    assert_ok(macho_slices_open(file, &slices));
    assert_int_equal(slices.count, 2);
    assert_true(slices.items[0].has_code && !slices.items[0].has_dwarf);
    assert_true(slices.items[1].has_dwarf && !slices.items[1].has_code);
    for (size_t i = 0; i < slices.count; i++)
        shell("llvm-dwarfdump-19 --uuid %s | tr -d - | grep -qi %s", i == 0 ? "intel" : "app",
              dbgfs_id_format(&slices.items[i].uuid).hex);

    AUTO_CLOSE int fd = fixture_create("slice.gsym");
    assert_ok(gsym_convert(&(struct gsym_inputs){.debug = slices.items[1].file}, fd));
    convert("app.dwarf");
    shell("cmp slice.gsym app.gsym");
    close(file.fd);
}

static void java_class_is_not_macho(void **state)
{
    (void)state;
    assert_true(macho_has_magic("\xca\xfe\xba\xbe\0\0\0\x02", MACHO_MAGIC_SIZE));
    assert_false(macho_has_magic("\xca\xfe\xba\xbe\0\0\0\x2d", MACHO_MAGIC_SIZE));
    assert_false(macho_has_magic("\xca\xfe\xba\xbe\0\x03\0\x2d", MACHO_MAGIC_SIZE));
}

static void gsym_uuid_is_the_start_of_the_build_id(void **state)
{
    (void)state;
    static const char id[] = "00112233445566778899aabbccddeeff00112233445566778899aabbccddeeff";
    write_text("f.c", "int f(void) { return 1; }\n");
    for (int digits = 16; digits <= 64; digits += 24) {
        shell("gcc -shared -Wl,--build-id=0x%.*s f.c -o app", digits, id);
        convert("app");
        const struct extent file = fixture_open("app.gsym");
        struct dbgfs_id uuid = {0};
        assert_ok(gsym_uuid(file, &uuid));
        const struct dbgfs_id expected = dbgfs_id_parse(id, digits == 16 ? 16 : 2 * GSYM_UUID_MAX);
        assert_true(dbgfs_id_equal(&uuid, &expected));
        close(file.fd);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(line_tables_list_their_files_in_every_version),
        SCRATCH_TEST(universal_file_lists_its_slices),
        SCRATCH_TEST(java_class_is_not_macho),
        SCRATCH_TEST(gsym_uuid_is_the_start_of_the_build_id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
