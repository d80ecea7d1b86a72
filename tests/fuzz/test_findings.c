/* Inputs that once led a parser into a crash, a wrong result, or work out of all proportion. */
#include "support.h"

#include "crafted.h"
#include "format/core/core.h"
#include "format/debuglink.h"
#include "format/elf_note.h"
#include "format/elf_write.h"
#include "format/split/loose.h"
#include "format/split/units.h"
#include "unpack/unpack.h"

#include <errno.h>
#include <limits.h>
#include <lzma.h>
#include <sys/mman.h>

enum {
    MANY = 2000,
    LARGE = 64 << 10,
};

static char *repeated(char letter, size_t size)
{
    return memset(memory_zeroed(size + 1, 1), letter, size);
}

/* Checks that a copy, with .debug_str set anew, opens and is of a like size. */
static void assert_copies(struct crafted *crafted)
{
    assert_ok(crafted_open(crafted));
    AUTO_ELF_OUTPUT struct elf_output output = {0};
    assert_ok(elf_output_copy(&crafted->elf, &output));
    struct buffer text = {0};
    buffer_append(&text, "text", 4);
    elf_output_set(&output, ".debug_str", &text);
    AUTO_CLOSE int fd = memfd_create("copy", MFD_CLOEXEC);
    assert_ok(elf_output_write(&output, fd));

    struct extent file;
    assert_ok(extent_of_file(fd, &file));
    assert_in_range(file.size, 1, 2 * crafted->file.count + 512);
    AUTO_ELF struct elf copy = {0};
    assert_ok(elf_open(file, &copy));
    assert_ok(elf_load(&copy, elf_find(&copy, ".debug_str"), &text));
    assert_int_equal(text.count, 4);
    assert_memory_equal(text.items, "text", 4);
    buffer_clear(&text);
}

static void a_table_of_names_with_no_type_is_not_written_in_place(void **state)
{
    (void)state;
    AUTO_CRAFTED struct crafted crafted = {0};
    crafted_add(&crafted, ".data", "", 1);
    crafted.sections.items[CRAFTED_NAMES].sh_type = SHT_NULL;
    assert_copies(&crafted);
}

static void a_section_with_no_type_is_not_written_in_place(void **state)
{
    (void)state;
    AUTO_CRAFTED struct crafted crafted = {0};
    Elf64_Shdr *section = crafted_add(&crafted, ".debug_str", "", 1);
    section->sh_type = SHT_NULL;
    section->sh_offset = UINT64_C(1) << 40;
    assert_copies(&crafted);
}

static void section_0_holds_nothing(void **state)
{
    (void)state;
    AUTO_CRAFTED struct crafted crafted = {0};
    const Elf64_Shdr section = *crafted_add(&crafted, ".debug_str", "", 1);
    crafted.sections.items[0] = section;
    crafted.sections.count--;
    assert_copies(&crafted);
}

static void a_file_with_no_sections_can_gain_one(void **state)
{
    (void)state;
    AUTO_CRAFTED struct crafted crafted = {0};
    assert_copies(&crafted);
}

static void repeat_section(struct crafted *crafted, Elf64_Shdr section)
{
    for (size_t i = 0; i < MANY; i++)
        VECTOR_PUSH(&crafted->sections, section);
}

static void a_long_name_that_sections_share_is_not_multiplied(void **state)
{
    (void)state;
    AUTO_CRAFTED struct crafted crafted = {0};
    AUTO_FREE char *name = repeated('x', LARGE);
    memcpy(name, ".zdebug_", sizeof ".zdebug_" - 1);
    repeat_section(&crafted, *crafted_add(&crafted, name, "", 0));
    assert_copies(&crafted);
}

static void sections_that_share_their_bytes_are_refused(void **state)
{
    (void)state;
    AUTO_CRAFTED struct crafted crafted = {0};
    AUTO_FREE char *bytes = repeated('x', LARGE);
    repeat_section(&crafted, *crafted_add(&crafted, ".debug_info", bytes, LARGE));
    assert_fails(crafted_open(&crafted), DBGFS_CORRUPT, "sections overlap");
}

static void segments_that_share_their_notes_are_not_all_searched(void **state)
{
    (void)state;
    AUTO_CRAFTED struct crafted crafted = {0};
    for (size_t i = 0; i < MANY; i++)
        VECTOR_PUSH(&crafted.segments, (Elf64_Phdr){.p_type = PT_NOTE, .p_filesz = LARGE});
    assert_ok(crafted_open(&crafted));
    assert_ok(elf_build_id(&crafted.elf, &(struct dbgfs_id){0}));
    assert_in_range(crafted.bytes_read, LARGE, 2 << 20);
}

static void sections_that_are_a_bomb_alone_or_together_are_refused(void **state)
{
    (void)state;
    const size_t total = 1200 << 20;
    for (size_t count = 1; count <= 2; count++) {
        AUTO_CRAFTED struct crafted crafted = {0};
        const Elf64_Chdr header = {.ch_type = ELFCOMPRESS_ZLIB, .ch_size = total / count};
        for (size_t i = 0; i < count; i++)
            crafted_add(&crafted, ".debug_str.dwo", &header, sizeof header)->sh_flags =
                SHF_COMPRESSED;
        assert_ok(crafted_open(&crafted));
        AUTO_ELF_OUTPUT struct elf_output output = {0};
        assert_fails(elf_output_copy(&crafted.elf, &output), DBGFS_LIMIT, "1000 times");
        AUTO_DWARF_SECTIONS struct dwarf_sections sections = {0};
        assert_fails(loose_load(&crafted.elf, &sections), DBGFS_LIMIT, "1000 times");
        assert_fails(dwarf_sections_load(&crafted.elf, true, DWARF_BIT(DWARF_STR), &sections),
                     DBGFS_LIMIT, "1000 times");
    }
}

static void a_padded_or_compressed_debuglink_hides_nothing(void **state)
{
    (void)state;
    static const char link[2 * PATH_MAX] = "debuginfo";
    AUTO_CRAFTED struct crafted padded = {0};
    crafted_add(&padded, ".gnu_debuglink", link, sizeof link);
    assert_ok(crafted_open(&padded));
    assert_true(debuglink_leads_astray(&padded.elf));

    AUTO_CRAFTED struct crafted compressed = {0};
    crafted_add_compressed(&compressed, ".gnu_debuglink", link, 16);
    assert_ok(crafted_open(&compressed));
    assert_true(debuglink_leads_astray(&compressed.elf));
}

/* Appends a split unit of DWARF 5 with ID 1, whose one entry has abbreviation 1. */
static void append_unit(struct buffer *info, const void *values, size_t size)
{
    const struct __attribute__((packed)) {
        uint32_t length;
        uint16_t version;
        uint8_t type, address_size;
        uint32_t abbrev_offset;
        uint64_t id;
        uint8_t code;
    } start = {(uint32_t)(sizeof start - 4 + size), 5, DW_UT_split_compile, 8, 0, 1, 1};
    buffer_append(info, &start, sizeof start);
    buffer_append(info, values, size);
}

static struct split_units list_units(struct crafted *crafted, const struct buffer *info,
                                     uint8_t name_form)
{
    const uint8_t abbrevs[] = {1, DW_TAG_compile_unit, 0, DW_AT_name, name_form, 0, 0, 0};
    crafted_add(crafted, ".debug_abbrev.dwo", abbrevs, sizeof abbrevs);
    crafted_add(crafted, ".debug_info.dwo", info->items, info->count);
    assert_ok(crafted_open(crafted));
    struct split_units units = {0};
    assert_ok(split_units_read(&crafted->elf, &units));
    assert_int_not_equal(units.problems.count, 0);
    return units;
}

static void a_long_name_that_units_share_is_not_read_to_its_end(void **state)
{
    (void)state;
    AUTO_CRAFTED struct crafted crafted = {0};
    AUTO_FREE char *name = repeated('x', LARGE);
    crafted_add(&crafted, ".debug_str.dwo", name, LARGE + 1);
    AUTO_BUFFER struct buffer info = {0};
    append_unit(&info, &(uint32_t){0}, 4);
    AUTO_SPLIT_UNITS struct split_units units = list_units(&crafted, &info, DW_FORM_strp);
    assert_fails(TAKE(units.problems.items[0]), DBGFS_LIMIT, "longer than a path");
    assert_in_range(crafted.bytes_read, 0, LARGE / 4);
}

static void an_index_whose_slots_share_one_large_unit_is_cut_short(void **state)
{
    (void)state;
    AUTO_FREE char *name = repeated('x', LARGE);
    AUTO_BUFFER struct buffer info = {0};
    append_unit(&info, name, LARGE + 1);
    enum {
        SLOTS = 1024
    };
    struct {
        uint16_t version, padding;
        uint32_t columns, rows, slots;
        uint64_t ids[SLOTS];
        uint32_t numbers[SLOTS], column, offset, size;
    } index = {5, 0, 1, 1, SLOTS, .column = DW_SECT_INFO, .size = (uint32_t)info.count};
    for (size_t i = 0; i < SLOTS; i++)
        index.ids[i] = index.numbers[i] = 1;
    AUTO_CRAFTED struct crafted crafted = {0};
    crafted_add(&crafted, ".debug_cu_index", &index, sizeof index);
    AUTO_SPLIT_UNITS struct split_units units = list_units(&crafted, &info, DW_FORM_string);
    assert_fails(TAKE(units.problems.items[0]), DBGFS_LIMIT, "overlap");
}

static void a_core_with_an_entry_point_and_no_memory_is_read(void **state)
{
    (void)state;
    const struct __attribute__((packed)) {
        Elf64_Nhdr header;
        char owner[8];
        uint64_t type, value;
    } note = {{sizeof "CORE", 16, NT_AUXV}, "CORE", AT_ENTRY, 0x1000};
    AUTO_CRAFTED struct crafted crafted = {.header.e_type = ET_CORE};
    const uint64_t offset = crafted_add(&crafted, "note", &note, sizeof note)->sh_offset;
    VECTOR_PUSH(&crafted.segments,
                (Elf64_Phdr){.p_type = PT_NOTE, .p_offset = offset, .p_filesz = sizeof note});
    assert_ok(crafted_open(&crafted));
    AUTO_CORE struct core core = {0};
    assert_ok(core_read(&crafted.elf, &core));
    assert_int_equal(core.modules.count, 1);
}

static void an_earlier_lack_of_memory_does_not_end_the_reading_of_a_zip_file(void **state)
{
    (void)state;
    shell("touch \"$(printf 'a\\\\b\\361')\" && zip -q odd.zip a*");
    const struct extent file = fixture_open("odd.zip");
    AUTO_BLOB struct dbgfs_blob *blob =
        dbgfs_blob_of_cached(file.fd, file.size, (struct digest){0});
    AUTO_UNPACKER struct unpacker unpacker = {0};
    assert_ok(unpacker_open(blob, &unpacker));
    struct entry entry;
    errno = ENOMEM;
    assert_ok(unpacker_next(&unpacker, &entry));
    assert_non_null(entry.name);
}

static void assert_keeps_failing(struct segment segment, const void *bytes, size_t size,
                                 enum dbgfs_error_code code, const char *cause)
{
    AUTO_CLOSE int fd = memfd_create("segment", MFD_CLOEXEC);
    assert_ok(file_write(fd, 0, bytes, size));
    assert_ok(extent_of_file(fd, &segment.input));
    AUTO(decoder_destroy) struct decoder *decoder = decoder_create(&segment);
    for (size_t i = 0; i < 2; i++) {
        uint8_t output[LARGE];
        assert_fails(decoder_read(decoder, output, sizeof output, &(size_t){0}), code, cause);
        assert_in_range(decoder_input_left(decoder), 0, size);
    }
}

static void a_bad_distance_near_the_end_of_zlib_data_stops_the_decoder(void **state)
{
    (void)state;
    /* A block with the fixed codes, which starts by copying what is not there. */
    const uint8_t stream[32] = {0x78, 0x9c, 0x03, 0x02};
    for (size_t size = 8; size <= sizeof stream; size++)
        assert_keeps_failing((struct segment){.codec = CODEC_ZLIB}, stream, size, DBGFS_CORRUPT,
                             "corrupt");
}

static void a_window_past_the_limit_is_refused(void **state)
{
    (void)state;
    /* A block of xz whose header asks for LZMA2 with 4 GiB. One stored byte follows. */
    uint8_t block[20] = {2, 0, LZMA_FILTER_LZMA2, 1, 40, [12] = 1, [15] = 'x'};
    number_store(block + 8, lzma_crc32(block, 8, 0), 4, ORDER_LITTLE);
    assert_keeps_failing((struct segment){.codec = CODEC_XZ_BLOCK, .output_size = 1}, block,
                         sizeof block, DBGFS_LIMIT, "window");
    const uint8_t frame[16] = {0x28, 0xb5, 0x2f, 0xfd, 0, (32 - 10) << 3};
    assert_keeps_failing((struct segment){.codec = CODEC_ZSTD}, frame, sizeof frame, DBGFS_LIMIT,
                         "window");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_of_names_with_no_type_is_not_written_in_place),
        cmocka_unit_test(a_section_with_no_type_is_not_written_in_place),
        cmocka_unit_test(section_0_holds_nothing),
        cmocka_unit_test(a_file_with_no_sections_can_gain_one),
        cmocka_unit_test(a_long_name_that_sections_share_is_not_multiplied),
        cmocka_unit_test(sections_that_share_their_bytes_are_refused),
        cmocka_unit_test(segments_that_share_their_notes_are_not_all_searched),
        cmocka_unit_test(sections_that_are_a_bomb_alone_or_together_are_refused),
        cmocka_unit_test(a_padded_or_compressed_debuglink_hides_nothing),
        cmocka_unit_test(a_long_name_that_units_share_is_not_read_to_its_end),
        cmocka_unit_test(an_index_whose_slots_share_one_large_unit_is_cut_short),
        cmocka_unit_test(a_core_with_an_entry_point_and_no_memory_is_read),
        cmocka_unit_test_setup_teardown(
            an_earlier_lack_of_memory_does_not_end_the_reading_of_a_zip_file, scratch_enter,
            scratch_leave),
        cmocka_unit_test(a_bad_distance_near_the_end_of_zlib_data_stops_the_decoder),
        cmocka_unit_test(a_window_past_the_limit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
