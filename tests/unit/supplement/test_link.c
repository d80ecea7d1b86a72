#include "support.h"

#include "format/elf_note.h"
#include "format/supplement/link.h"

static void build_pair(const char *dwz_options)
{
    shell("echo 'struct s { long a, b, c, d; } s; int main(void) { return 0; }' >a.c && "
          "gcc -g a.c -o a && cp a b && dwz %s -m common -M ../common.debug a b",
          dwz_options);
}

static struct dbgfs_error *read_link(const char *path, struct supplement_link *link)
{
    struct extent file = fixture_open(path);
    AUTO_ELF struct elf elf = {0};
    assert_ok(elf_open(file, &elf));
    struct dbgfs_error *error = supplement_link_read(&elf, link);
    file_close(&file.fd);
    return error;
}

static struct dbgfs_id read_id(const char *path,
                               struct dbgfs_error *(*read)(const struct elf *, struct dbgfs_id *))
{
    struct extent file = fixture_open(path);
    AUTO_ELF struct elf elf = {0};
    struct dbgfs_id id;
    assert_ok(elf_open(file, &elf));
    assert_ok(read(&elf, &id));
    file_close(&file.fd);
    return id;
}

static void assert_links_to(struct dbgfs_id id)
{
    AUTO_SUPPLEMENT_LINK struct supplement_link link = {0};
    assert_ok(read_link("a", &link));
    assert_string_equal(link.name, "../common.debug");
    assert_int_equal(link.id.size, 20);
    assert_true(dbgfs_id_equal(&link.id, &id));

    AUTO_SUPPLEMENT_LINK struct supplement_link none = {0};
    assert_ok(read_link("common", &none));
    assert_null(none.name);
    assert_int_equal(read_id("a", supplement_checksum).size, 0);
}

static void altlink_gives_name_and_build_id(void **state __attribute__((unused)))
{
    build_pair("");
    assert_links_to(read_id("common", elf_build_id));
}

static void debug_sup_gives_name_and_checksum(void **state __attribute__((unused)))
{
    build_pair("-5");
    assert_links_to(read_id("common", supplement_checksum));
}

static struct dbgfs_error *read_section(const char *name, const char *escaped_bytes,
                                        struct supplement_link *link)
{
    shell("printf '.section %s\\n.ascii \"%%s\"\\n' '%s' | as -o a.o", name, escaped_bytes);
    return read_link("a.o", link);
}

static void checksum_may_be_absent(void **state __attribute__((unused)))
{
    AUTO_SUPPLEMENT_LINK struct supplement_link link = {0};
    assert_ok(read_section(".debug_sup", "\\5\\0\\0sup\\0\\0", &link));
    assert_string_equal(link.name, "sup");
    assert_int_equal(link.id.size, 0);
}

static void damaged_link_is_refused(void **state __attribute__((unused)))
{
    AUTO_SUPPLEMENT_LINK struct supplement_link link = {0};
    assert_fails(read_section(".gnu_debugaltlink", "sup", &link), DBGFS_CORRUPT, "truncated");
    assert_fails(read_section(".gnu_debugaltlink", "sup\\0x", &link), DBGFS_CORRUPT, "ID of 1");
    assert_fails(read_section(".debug_sup", "\\5\\0\\0sup\\0\\4xy", &link), DBGFS_CORRUPT,
                 "truncated");
    assert_fails(read_section(".debug_sup", "\\6\\0\\0sup\\0\\0", &link), DBGFS_CORRUPT,
                 "version 6");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(altlink_gives_name_and_build_id),
        cmocka_unit_test(debug_sup_gives_name_and_checksum),
        cmocka_unit_test(checksum_may_be_absent),
        cmocka_unit_test(damaged_link_is_refused),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
