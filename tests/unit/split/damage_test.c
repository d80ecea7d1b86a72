#include "split/fixture.h"

#include "format/split/dwo.h"
#include "format/split/loose.h"
#include "format/split/packer.h"

#include <fcntl.h>

#define FOUR_GIB (UINT64_C(1) << 32)

enum {
    ID_OFFSET = 12, /* In a DWARF 5 header. */
    FIRST_ENTRY_OFFSET = 20,
    MUTATIONS = 1000,
};

static void assert_listing(const char *path, size_t count, enum dbgfs_error_code code,
                           const char *problem)
{
    AUTO_SPLIT_UNITS struct split_units units = units_of(path);
    assert_int_equal(units.count, count);
    assert_int_equal(units.problems.count, 1);
    assert_fails(TAKE(units.problems.items[0]), code, problem);
}

static void a_unit_whose_id_differs_from_the_index_is_not_served(void **state)
{
    (void)state;
    compile_units(CLANG);
    pack("both.dwp", BOTH_UNITS);
    patch_section("both.dwp", ".debug_info.dwo", ID_OFFSET, 0xbad, 8);
    assert_listing("both.dwp", 1, DBGFS_CORRUPT, "points at unit 0000000000000bad");
    assert_fails(cut("both.dwp", id_of("first.dwo"), "cut.dwo"), DBGFS_CORRUPT, "points at unit");
    assert_fails(cut("both.dwp", 0xbad, "cut.dwo"), DBGFS_ABSENT, "not in the package");
    assert_ok(cut("both.dwp", id_of("second.dwo"), "cut.dwo"));
    assert_fails(cut("cut.dwo", id_of("first.dwo"), "other.dwo"), DBGFS_ABSENT, "not in the file");
}

static void a_corrupt_or_empty_index_is_reported(void **state)
{
    (void)state;
    static const struct {
        uint64_t offset, number;
        const char *problem;
    } changes[] = {
        {0, 3, "unknown version"},     {4, 1000, "bad number"}, {8, 0, "lists no units"},
        {12, 1 << 30, "is cut short"}, {12, 3, "bad number"},
    };
    compile_units(CLANG);
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        pack("both.dwp", BOTH_UNITS);
        patch_section("both.dwp", ".debug_cu_index", changes[i].offset, changes[i].number, 4);
        assert_listing("both.dwp", 0, DBGFS_CORRUPT, changes[i].problem);
    }
}

static void bad_inputs_are_left_out_and_a_spare_copy_is_used(void **state)
{
    (void)state;
    compile_units(CLANG " --target=i386-linux-gnu");
    shell("mv second.dwo foreign");
    const uint64_t foreign = id_of("foreign");
    compile_units(CLANG);
    const uint64_t first = id_of("first.dwo");
    shell("head -c 500 first.dwo >short && cp first.dwo garbled && cp first.dwo stray");
    patch_section("garbled", ".debug_info.dwo", FIRST_ENTRY_OFFSET, 99, 1);
    patch_section("stray", ".debug_str_offsets.dwo", 8, 1 << 20, 4);
    const char *const *paths =
        PATHS("gone", "short", "garbled", "stray", "second.dwo", "foreign", "first.dwo");
    const struct dwp_unit units[] = {
        {first, 0}, {first, 1},   {first, 2}, {first, 3},
        {first, 4}, {foreign, 5}, {first, 6}, {id_of("second.dwo"), 4}};
    static const char *const causes[] = {"no such file", "truncated",       "unknown code",
                                         "past the end", "not in the file", "another machine"};
    AUTO_DWP_REPORT struct dwp_report report = {0};
    assert_ok(pack_units("both.dwp", paths, units, COUNT_OF(units), &report));
    assert_int_equal(report.problems.count, COUNT_OF(causes));
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        assert_int_equal(report.problems.items[i].unit, i);
        assert_non_null(strstr(report.problems.items[i].error->message, causes[i]));
    }
    pack("clean.dwp", PATHS("second.dwo", "first.dwo"));
    shell("cmp both.dwp clean.dwp");

    AUTO_DWP_REPORT struct dwp_report none = {0};
    assert_fails(pack_units("none.dwp", paths, units, 4, &none), DBGFS_ABSENT, "no sound unit");
}

/* Writes a sparse copy in which a section's contents start 4 GiB into it. */
static void push_past_4_gib(const char *path, const char *name, const char *output)
{
    AUTO_OPENED struct opened opened;
    open_elf(path, &opened);
    AUTO_ELF_OUTPUT struct elf_output copy;
    assert_ok(elf_output_copy(&opened.elf, &copy));
    const struct elf_section *original = elf_find(&opened.elf, name);
    struct elf_output_section *moved = &copy.sections.items[original - opened.elf.sections.items];
    moved->original = NULL;
    moved->header.size += FOUR_GIB;
    AUTO_CLOSE int fd = fixture_create(output);
    assert_ok(elf_output_write(&copy, fd));
    assert_ok(elf_pour(&opened.elf, original, file_sink,
                       &(struct file_position){fd, moved->header.offset + FOUR_GIB}));
}

static void wrapped_offsets_are_recovered_or_refused(void **state)
{
    (void)state;
    compile_units(CLANG TYPE_UNITS);
    pack("both.dwp", BOTH_UNITS);
    push_past_4_gib("both.dwp", ".debug_info.dwo", "wrapped.dwp");
    assert_listing("wrapped.dwp", 2, DBGFS_LIMIT, "offsets wrap");
    pack("repaired.dwp", PATHS("wrapped.dwp"));
    shell("cmp both.dwp repaired.dwp");

    push_past_4_gib("both.dwp", ".debug_str.dwo", "wrapped.dwp");
    assert_listing("wrapped.dwp", 0, DBGFS_LIMIT, ".debug_str.dwo is past 4 GiB");
    push_past_4_gib("first.dwo", ".debug_line.dwo", "large.dwo");
    assert_fails(cut("large.dwo", id_of("first.dwo"), "cut.dwo"), DBGFS_LIMIT, "past 4 GiB");
}

static void a_package_that_would_pass_4_gib_is_refused(void **state)
{
    (void)state;
    compile_units(CLANG);
    AUTO_OPENED struct opened opened;
    open_elf("first.dwo", &opened);
    AUTO_OBJECT struct object object = {0};
    assert_ok(loose_load(&opened.elf, &object.sections));
    assert_ok(object_prepare(&object));
    AUTO_POOL struct pool wanted = {0};
    pool_add_number(&wanted, id_of("first.dwo"));
    CLEANUP(packer_clear) struct packer packer = {.fd = -1, .info_size = FOUR_GIB - 10};
    assert_fails(packer_add(&packer, &object, &wanted), DBGFS_LIMIT,
                 ".debug_info.dwo would pass 4 GiB");
}

static void ids_chosen_to_collide_are_refused(void **state)
{
    (void)state;
    AUTO_VECTOR struct dwp_rows rows = {0};
    for (uint64_t i = 0; i < 2000; i++)
        VECTOR_PUSH(&rows, (struct dwp_row){.id = i << 50});
    AUTO_BUFFER struct buffer bytes = {0};
    assert_fails(dwp_index_write(5, &rows, ORDER_LITTLE, &bytes), DBGFS_LIMIT, "hash alike");
}

/* Runs every reader and writer on a file. Returns whether any of them refused it. */
static bool is_refused(const char *path, uint64_t id)
{
    const struct extent file = fixture_open(path);
    AUTO_CLOSE int fd = file.fd;
    AUTO_ELF struct elf elf = {0};
    if (dbgfs_failed(elf_open((struct extent){fd, 0, file.size, NULL}, &elf)))
        return true;
    AUTO_SKELETONS struct skeletons skeletons = {0};
    bool refused = dbgfs_failed(skeletons_read(&elf, &skeletons));
    AUTO_ELF_OUTPUT struct elf_output copy;
    if (!dbgfs_failed(elf_output_copy(&elf, &copy)))
        VECTOR_EACH(skeleton, &skeletons)
            refused |= dbgfs_failed(skeleton_rename(&copy, skeleton, "new.dwo"));

    AUTO_SPLIT_UNITS struct split_units units = units_of(path);
    if (dwo_needs_rewrite(&elf) && !dbgfs_failed(cut(path, id, "cut.dwo")))
        refused |= id_of("cut.dwo") != id;
    AUTO_DWP_REPORT struct dwp_report report = {0};
    if (dbgfs_failed(pack_units("out.dwp", PATHS(path), &(struct dwp_unit){id, 0}, 1, &report)))
        return true;
    AUTO_SPLIT_UNITS struct split_units packed = units_of("out.dwp");
    assert_true(packed.count == 0 || packed.items[0].id == id);
    return refused || units.problems.count > 0;
}

static void mutate(const char *path, uint64_t id, uint64_t seed)
{
    assert_false(is_refused(path, id));
    AUTO_BUFFER struct buffer bytes = {0};
    assert_ok(file_load(path, &bytes));
    size_t refusals = 0;
    for (size_t round = 0; round < MUTATIONS; round++) {
        AUTO_CLOSE int fd = open("mutant", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
        assert_ok(file_write(fd, 0, bytes.items, bytes.count));
        for (uint64_t i = seeded_random(&seed) % 4; i < 4; i++) {
            const uint8_t values[] = {0, 1, 0x7f, 0x80, 0xff, (uint8_t)seeded_random(&seed)};
            assert_ok(file_write(fd, seeded_random(&seed) % bytes.count,
                                 &values[seeded_random(&seed) % COUNT_OF(values)], 1));
        }
        refusals += is_refused("mutant", id);
    }
    assert_in_range(refusals, 1, MUTATIONS - 1);
    shell("rm mutant");
}

static void mutated_files_never_crash_a_reader(void **state)
{
    (void)state;
    static const char *const compilers[] = {
        GCC " -O1 -gdwarf-4 -g3 -undef -nostdinc" TYPE_UNITS,
        CLANG " -O1 -gdwarf-5 -gz" TYPE_UNITS,
    };
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        compile_units(compilers[i]);
        pack("both.dwp", BOTH_UNITS);
        mutate("second.dwo", id_of("second.dwo"), i);
        mutate("both.dwp", id_of("second.dwo"), i);
    }
    compile_units(CLANG " -gsplit-dwarf=single");
    mutate("second.o", id_of("second.o"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_unit_whose_id_differs_from_the_index_is_not_served),
        SCRATCH_TEST(a_corrupt_or_empty_index_is_reported),
        SCRATCH_TEST(bad_inputs_are_left_out_and_a_spare_copy_is_used),
        SCRATCH_TEST(wrapped_offsets_are_recovered_or_refused),
        SCRATCH_TEST(a_package_that_would_pass_4_gib_is_refused),
        SCRATCH_TEST(ids_chosen_to_collide_are_refused),
        SCRATCH_TEST(mutated_files_never_crash_a_reader),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
