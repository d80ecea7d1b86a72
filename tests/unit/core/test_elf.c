#include "sample.h"

#include "format/debuglink.h"
#include "format/elf_write.h"
#include "index/identify.h"

#include <fcntl.h>

static struct dbgfs_error *rewrite(struct extent file, int fd)
{
    AUTO_ELF struct elf elf = {0};
    AUTO_ELF_OUTPUT struct elf_output output = {0};
    TRY(elf_open(file, &elf));
    TRY(elf_output_copy(&elf, &output));
    return elf_output_write(&output, fd);
}

static struct dbgfs_error *roles_of(const char *path, unsigned *roles)
{
    struct extent file = fixture_open(path);
    struct change added = {0};
    AUTO_TEXTS struct texts problems = {0};
    struct dbgfs_error *error = identify(CONTENT_ELF, file, &added, &problems);
    *roles = added.file.roles;
    dbgfs_file_clear(&added.file);
    texts_clear(&added.texts);
    close(file.fd);
    return error;
}

static void copy_inflates_every_kind_of_section(void **state)
{
    (void)state;
    sample_build("app", "abcd01ef", "-g3");
    const char *const methods[] = {"zlib", "zlib-gnu", "zstd"};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        shell("objcopy --compress-debug-sections=%s app.debug packed", methods[i]);
        struct extent file = fixture_open("packed");
        AUTO_CLOSE int fd = fixture_create("copy");
        assert_ok(rewrite(file, fd));
        close(file.fd);
        shell("! readelf -tW copy 2>&1 | grep -E 'COMPRESSED|zdebug'");
        shell("readelf -w copy >a 2>/dev/null; readelf -w app.debug >b 2>/dev/null; "
              "grep -q app_s a && cmp a b");
    }
}

static void sections_decide_what_a_file_is_good_for(void **state)
{
    (void)state;
    sample_build("app", "abcd01ef", "");
    shell("gcc -g app.c -o whole && strip -g whole -o named && gcc -g -gsplit-dwarf -c app.c");
    const struct {
        const char *path;
        unsigned roles;
    } cases[] = {
        {"app", DBGFS_EXECUTABLE},
        {"app.debug", DBGFS_DWARF},
        {"whole", DBGFS_EXECUTABLE | DBGFS_DWARF},
        {"named", DBGFS_EXECUTABLE | DBGFS_SYMBOLS},
        {"app.o", DBGFS_OBJECT},
        {"app.dwo", DBGFS_OBJECT | DBGFS_UNITS},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        unsigned roles = 0;
        assert_ok(roles_of(cases[i].path, &roles));
        assert_int_equal(roles, cases[i].roles);
    }
}

static void four_bytes_give_any_crc(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 50; seed++) {
        uint64_t random = seed;
        sample_noise("file", seeded_random(&random) % 5000, seed);
        const uint32_t wanted = (uint32_t)seeded_random(&random);
        AUTO_CLOSE int fd = open("file", O_RDWR | O_CLOEXEC);
        assert_ok(debuglink_forge_crc(fd, wanted));
        struct extent file;
        uint32_t actual = 0;
        assert_ok(extent_of_file(fd, &file));
        assert_ok(extent_crc32(file, &actual));
        assert_int_equal(actual, wanted);
    }
}

static void damaged_file_is_read_or_refused(void **state)
{
    (void)state;
    sample_build("app", "abcd01ef", "");
    shell("objcopy --compress-debug-sections app.debug");
    AUTO_BUFFER struct buffer sound = {0};
    assert_ok(file_load("app.debug", &sound));
    size_t refused = 0;
    for (uint64_t seed = 0; seed < 1000; seed++) {
        AUTO_BUFFER struct buffer bytes = {0};
        buffer_append(&bytes, sound.items, sound.count);
        for (uint64_t random = seed, left = 4; left > 0; left--)
            bytes.items[seeded_random(&random) % bytes.count] = (uint8_t)seeded_random(&random);
        fixture_write("damaged", bytes.items, bytes.count);
        struct extent file = fixture_open("damaged");
        AUTO_CLOSE int fd = fixture_create("copy");
        struct dbgfs_error *error = roles_of("damaged", &(unsigned){0});
        error = error ? error : rewrite(file, fd);
        assert_true(!error || dbgfs_error_is_damage(error));
        refused += dbgfs_failed(error);
        close(file.fd);
    }
    assert_in_range(refused, 1, 999);
}

static void core_has_all_its_segments_whether_its_notes_come_first_or_last(void **state)
{
    (void)state;
    const size_t count = PN_XNUM + 100;
    const uint64_t end = sizeof(Elf64_Ehdr) + count * sizeof(Elf64_Phdr);
    const Elf64_Ehdr header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
                                           BYTE_ORDER == LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB},
                               .e_type = ET_CORE,
                               .e_phoff = sizeof header,
                               .e_phentsize = sizeof(Elf64_Phdr),
                               .e_phnum = PN_XNUM};
    for (int notes_are_last = 0; notes_are_last <= 1; notes_are_last++) {
        const Elf64_Phdr notes = {.p_type = PT_NOTE, .p_offset = notes_are_last ? 2 * end : end};
        const Elf64_Phdr load = {.p_type = PT_LOAD, .p_offset = notes_are_last ? end : 2 * end};
        AUTO_BUFFER struct buffer bytes = {0};
        buffer_append(&bytes, &header, sizeof header);
        for (size_t i = 0; i < count; i++)
            buffer_append(&bytes, i == 0 ? &notes : &load, sizeof load);
        fixture_write("core", bytes.items, bytes.count);
        const struct extent file = fixture_open("core");
        AUTO_ELF struct elf elf = {0};
        assert_ok(elf_open(file, &elf));
        assert_int_equal(elf.segments.count, count);
        close(file.fd);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(copy_inflates_every_kind_of_section),
        SCRATCH_TEST(sections_decide_what_a_file_is_good_for),
        SCRATCH_TEST(four_bytes_give_any_crc),
        SCRATCH_TEST(damaged_file_is_read_or_refused),
        SCRATCH_TEST(core_has_all_its_segments_whether_its_notes_come_first_or_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
