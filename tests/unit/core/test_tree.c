#include "sample.h"

#include "inodes.h"
#include "split.h"

static void shapes_come_from_the_path_alone(void **state)
{
    (void)state;
    static const struct {
        const char *path;
        enum shape shape;
    } cases[] = {
        {".build-id/ab", SHAPE_DIRECTORY},           {".build-id/AB/CD01EF.debug", SHAPE_LINK},
        {"buildid/abcd01ef", SHAPE_DIRECTORY},       {"buildid/abcd01ef/debuginfo", SHAPE_FILE},
        {"buildid/abcd01ef/main.dwo", SHAPE_LINK},   {"buildid/main.dwo", SHAPE_LINK},
        {".units/0123456789abcdef.dwo", SHAPE_FILE}, {"usr", SHAPE_LINK},
    };
    shell("mkdir empty");
    CLEANUP(sample_resolver_close) struct sample_resolver sample;
    sample_resolver_open("empty", &sample);
    AUTO(tree_destroy) struct tree *tree = tree_create(sample.resolver, &sample.options, -1);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(tree_shape(tree, cases[i].path), cases[i].shape);

    AUTO_ANSWER struct answer answer = {0};
    assert_ok(tree_settle(&(struct request){.tree = tree, .path = "usr"}, &answer));
    assert_int_equal(tree_shape(tree, "usr"), SHAPE_DIRECTORY);
}

static struct unit_match match(const char *path)
{
    char names[][16] = {"util.dwo", "/b/one", "/b/two", "obj/main.dwo", "/b"};
    struct skeleton units[] = {
        {.id = 3, .name = names[3], .directory = names[4]},
        {.id = 1, .name = names[0], .directory = names[1]},
        {.id = 2, .name = names[0], .directory = names[2]},
    };
    struct unit_match found = {0};
    const struct skeletons skeletons = {units, COUNT_OF(units), 0};
    match_unit_files(&skeletons, path, &found);
    match_unit_directories(&skeletons, path, &found);
    return found;
}

static void longest_path_picks_the_unit(void **state)
{
    (void)state;
    assert_true(match("util.dwo").is_ambiguous);
    assert_true(match("b/two/util.dwo").id == 2 && !match("b/two/util.dwo").is_ambiguous);
    assert_true(match("main.dwo").id == 3 && match("obj/main.dwo").id == 3);
    assert_true(match("obj").is_directory && match("b/one").is_directory);
    assert_int_equal(match("other/main.dwo").closeness, 0);
}

static void changed_answer_gets_a_new_inode(void **state)
{
    (void)state;
    CLEANUP(inodes_clear) struct inodes inodes = {0};
    inodes_start(&inodes);
    struct description description = inodes_look_up(&inodes, "file", SHAPE_FILE);
    const uint64_t first = description.number;
    for (uint8_t version = 0; version < 3; version++) {
        AUTO_ANSWER struct answer answer = {.shape = SHAPE_FILE,
                                            .blob =
                                                dbgfs_blob_within(NULL, (struct extent){.size = 5},
                                                                  (struct digest){{version / 2}})};
        const bool is_same = version < 2;
        assert_int_equal(inodes_settle(&inodes, first, &answer, &description), is_same);
        assert_int_equal(inodes_look_up(&inodes, "file", SHAPE_FILE).number == first, is_same);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(shapes_come_from_the_path_alone),
        cmocka_unit_test(longest_path_picks_the_unit),
        cmocka_unit_test(changed_answer_gets_a_new_inode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
