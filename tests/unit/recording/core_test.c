#include "fixtures.h"

#include <inttypes.h>
#include <stdio.h>

/* Runs `directory`/app until it aborts, and writes `directory`/core. */
static void dump_with_gdb(const char *directory, const char *filter)
{
    shell("cd %s && echo %s > /proc/self/coredump_filter && "
          "gdb -nx -batch -iex 'set debug-file-directory' -ex run -ex 'gcore core' ./app "
          "> log 2>&1 && test -s core",
          directory, filter);
}

static void dump_with_qemu(const char *directory, const char *architecture)
{
    /* The filter keeps qemu's own core small. */
    shell("cd %s && (ulimit -c unlimited; echo 0 > /proc/self/coredump_filter; "
          "qemu-%s -s 65536 -L /usr/%s-linux-gnu ./app; true) > log 2>&1; mv qemu_app_*.core core",
          directory, architecture, directory);
}

static int set_up(void **state)
{
    const int result = scratch_enter(state);
    build_app("plain", "gcc");
    dump_with_gdb("plain", "0x33");
    return result;
}

static void read_core_at(const char *path, struct core *core)
{
    AUTO_MEMORY_FILE struct memory_file file = {0};
    read_core(memory_file_load(&file, path), core);
}

static bool has_problem(const struct core *core, const char *text)
{
    VECTOR_EACH(problem, &core->problems)
        if (strstr(*problem, text))
            return true;
    return false;
}

static enum page_match match_pages(const char *core_path, const char *module, const char *path)
{
    AUTO_MEMORY_FILE struct memory_file core_file = {0};
    AUTO_MEMORY_FILE struct memory_file file = {0};
    AUTO_ELF struct elf elf = {0};
    AUTO_ELF struct elf candidate = {0};
    AUTO_CORE struct core core = {0};
    assert_ok(elf_open(memory_file_load(&core_file, core_path), &elf));
    assert_ok(elf_open(memory_file_load(&file, path), &candidate));
    assert_ok(core_read(&elf, &core));
    enum page_match match = PAGES_NOT_DUMPED;
    assert_ok(core_match_pages(&elf, module_named(&core, module), &candidate, &match));
    return match;
}

static void assert_agrees_with_elfutils(const char *path)
{
    AUTO_CORE struct core core = {0};
    read_core_at(path, &core);
    assert_int_equal(core.problems.count, 0);
    FILE *list = fopen("ours", "w");
    VECTOR_EACH(module, &core.modules) {
        const struct dbgfs_id_text id = dbgfs_id_format(&module->build_id);
        fprintf(list, "%#" PRIx64 " %s\n", module->address, id.hex);
    }
    fclose(list);
    shell("DEBUGINFOD_URLS= eu-unstrip -n --core %s | sed -E 's/\\+[^ ]* ([^@]*)@.*/ \\1/' | "
          "sort > theirs && sort ours | diff - theirs",
          path);
}

static void modules_agree_with_elfutils(void **state)
{
    (void)state;
    assert_agrees_with_elfutils("plain/core");
    build_app("fixed", "clang-19 -fuse-ld=lld -Wl,--build-id -no-pie -Qunused-arguments");
    dump_with_gdb("fixed", "0x33");
    assert_agrees_with_elfutils("fixed/core");
}

static void modules_have_kinds_and_the_link_maps_names(void **state)
{
    (void)state;
    AUTO_CORE struct core core = {0};
    read_core_at("plain/core", &core);
    assert_int_equal(module_named(&core, "/plain/app")->kind, MODULE_PROGRAM);
    assert_int_equal(module_named(&core, "[vdso]")->kind, MODULE_VDSO);
    const struct core_module *part = module_named(&core, "/plain/libpart.so.1.0");
    assert_int_equal(part->kind, MODULE_LIBRARY);
    assert_int_equal(part->names.count, 1);
    assert_true(text_ends_with(part->names.items[0], "/plain/libpart.so.1"));
}

static void little_of_the_core_is_read(void **state)
{
    (void)state;
    AUTO_MEMORY_FILE struct memory_file file = {0};
    AUTO_CORE struct core core = {0};
    read_core(memory_file_load(&file, "plain/core"), &core);
    assert_true(file.bytes.count > 4 << 20);
    assert_in_range(file.bytes_read, 1, 128 << 10);
}

static void file_mapped_as_data_is_no_module(void **state)
{
    (void)state;
    shell("mkdir mapper && echo '#include <fcntl.h>\n#include <stdlib.h>\n#include <sys/mman.h>\n"
          "int main(void) { mmap(0, 1 << 16, 1, 2, open(\"../plain/libpart.so.1\", 0), 0); "
          "abort(); }' | gcc -static -xc -o mapper/app -");
    dump_with_gdb("mapper", "0x33");
    AUTO_CORE struct core core = {0};
    read_core_at("mapper/core", &core);
    assert_int_equal(core.modules.count, 2);
    assert_int_equal(module_named(&core, "/app")->kind, MODULE_PROGRAM);
    assert_int_equal(core.problems.count, 0);
}

static void core_without_header_pages_gives_paths_and_no_ids(void **state)
{
    (void)state;
    shell("mkdir bare && cp -a plain/app plain/lib* bare");
    dump_with_gdb("bare", "0x03");
    AUTO_CORE struct core core = {0};
    read_core_at("bare/core", &core);
    assert_int_equal(core.modules.count, 5);
    assert_int_equal(module_named(&core, "/app")->kind, MODULE_PROGRAM);
    assert_int_equal(module_named(&core, "/libpart.so.1.0")->build_id.size, 0);
    assert_int_equal(module_named(&core, "/libpart.so.1.0")->names.count, 1);
    assert_true(has_problem(&core, "libpart.so.1.0: the core lacks the page with its build ID"));
    assert_int_equal(match_pages("bare/core", "/libpart.so.1.0", "bare/libpart.so.1"),
                     PAGES_NOT_DUMPED);
}

static void truncated_core_gives_only_true_ids(void **state)
{
    (void)state;
    AUTO_MEMORY_FILE struct memory_file file = {0};
    AUTO_CORE struct core whole = {0};
    struct extent extent = memory_file_load(&file, "plain/core");
    read_core(extent, &whole);
    for (extent.size -= 4096; extent.size > 16 << 10; extent.size -= extent.size / 64) {
        AUTO_CORE struct core core = {0};
        read_core(extent, &core);
        assert_true(has_problem(&core, "truncated"));
        size_t claimed = 0;
        size_t right = 0;
        VECTOR_EACH(module, &core.modules) {
            claimed += module->build_id.size > 0;
            VECTOR_EACH(known, &whole.modules)
                right += known->address == module->address &&
                         dbgfs_id_equal(&known->build_id, &module->build_id);
        }
        assert_true(right > 0);
        assert_int_equal(claimed, right);
    }
}

static void file_without_id_is_matched_by_its_pages(void **state)
{
    (void)state;
    build_app("anonymous", "gcc -Wl,--build-id=none");
    build_app("rebuilt", "gcc -O2 -Wl,--build-id=none");
    dump_with_gdb("anonymous", "0x33");
    assert_int_equal(match_pages("anonymous/core", "/app", "anonymous/app"), PAGES_MATCH);
    assert_int_equal(match_pages("anonymous/core", "/app", "rebuilt/app"), PAGES_DIFFER);
    assert_int_equal(match_pages("anonymous/core", ".so.1.0", "anonymous/libpart.so.1"),
                     PAGES_MATCH);
    assert_int_equal(match_pages("anonymous/core", ".so.1.0", "rebuilt/libpart.so.1"),
                     PAGES_DIFFER);
}

static void check_qemu_core(const char *directory, const char *architecture)
{
    AUTO_FREE char *compiler = text_format("%s-linux-gnu-gcc", directory);
    AUTO_FREE char *path = text_format("%s/core", directory);
    AUTO_FREE char *program = text_format("%s/app", directory);
    build_app(directory, compiler);
    dump_with_qemu(directory, architecture);
    AUTO_CORE struct core core = {0};
    read_core_at(path, &core);
    assert_int_equal(module_named(&core, "/app")->kind, MODULE_PROGRAM);
    assert_int_equal(module_named(&core, "/libpart.so.1")->kind, MODULE_LIBRARY);
    assert_int_equal(module_named(&core, "/libc.so.6")->kind, MODULE_LIBRARY);
    assert_int_not_equal(match_pages(path, "/app", program), PAGES_DIFFER);
    assert_int_equal(match_pages(path, "/libc.so.6", program), PAGES_DIFFER);
    assert_int_equal(match_pages(path, "/app", "plain/app"), PAGES_DIFFER);
}

static void qemu_cores_of_either_class_and_byte_order_are_read(void **state)
{
    (void)state;
    check_qemu_core("aarch64", "aarch64");
    check_qemu_core("powerpc", "ppc");
}

static void program_is_not_a_core(void **state)
{
    (void)state;
    AUTO_MEMORY_FILE struct memory_file file = {0};
    AUTO_ELF struct elf elf = {0};
    AUTO_CORE struct core core = {0};
    assert_ok(elf_open(memory_file_load(&file, "plain/app"), &elf));
    assert_fails(core_read(&elf, &core), DBGFS_CORRUPT, "not a core");
}

static size_t count_modules(struct extent file, const struct elf *candidate)
{
    AUTO_ELF struct elf elf = {0};
    AUTO_CORE struct core core = {0};
    if (dbgfs_failed(elf_open(file, &elf)) || dbgfs_failed(core_read(&elf, &core)))
        return 0;
    enum page_match match = PAGES_NOT_DUMPED;
    VECTOR_EACH(module, &core.modules)
        dbgfs_failed(core_match_pages(&elf, module, candidate, &match));
    return core.modules.count;
}

static void damaged_core_is_read_or_refused(void **state)
{
    (void)state;
    AUTO_MEMORY_FILE struct memory_file file = {0};
    AUTO_MEMORY_FILE struct memory_file program = {0};
    AUTO_ELF struct elf elf = {0};
    AUTO_ELF struct elf candidate = {0};
    assert_ok(elf_open(memory_file_load(&file, "plain/core"), &elf));
    assert_ok(elf_open(memory_file_load(&program, "plain/app"), &candidate));
    VECTOR_PUSH(&elf.segments, (struct elf_segment){.file_size = elf.headers_end});
    uint64_t seed = 1;
    size_t modules = 0;
    const size_t rounds = 3000;
    for (size_t round = 0; round < rounds; round++) {
        const struct elf_segment *segment =
            &elf.segments.items[round % 4 ? seeded_random(&seed) % elf.segments.count
                                          : elf.segments.count - 1];
        if (segment->file_size == 0 || segment->file_size > 1 << 16)
            continue;
        AUTO_BUFFER struct buffer saved = {0};
        buffer_append(&saved, file.bytes.items + segment->offset, segment->file_size);
        for (size_t i = 0; i < 1 + saved.count / 512; i++)
            mutate(&file.bytes, segment->offset, saved.count, &seed);
        modules += count_modules(elf.file, &candidate);
        memcpy(file.bytes.items + segment->offset, saved.items, saved.count);
    }
    assert_true(modules > rounds);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(modules_agree_with_elfutils),
        cmocka_unit_test(modules_have_kinds_and_the_link_maps_names),
        cmocka_unit_test(little_of_the_core_is_read),
        cmocka_unit_test(file_mapped_as_data_is_no_module),
        cmocka_unit_test(core_without_header_pages_gives_paths_and_no_ids),
        cmocka_unit_test(truncated_core_gives_only_true_ids),
        cmocka_unit_test(file_without_id_is_matched_by_its_pages),
        cmocka_unit_test(qemu_cores_of_either_class_and_byte_order_are_read),
        cmocka_unit_test(program_is_not_a_core),
        cmocka_unit_test(damaged_core_is_read_or_refused),
    };
    return cmocka_run_group_tests(tests, set_up, scratch_leave);
}
