#include "split/fixture.h"

#include "format/split/dwo.h"

#include <fcntl.h>

static void write_text(const char *path, const char *text)
{
    fixture_write(path, text, strlen(text));
}

void compile_units(const char *compiler)
{
    write_text("shapes.h", "#define SIDES 4\n"
                           "struct point { int across, down; };\n"
                           "namespace plane {\n"
                           "struct box { point low, high; box *next; enum { open, shut } lid; };\n"
                           "}\n"
                           "int area(plane::box *box);\n");
    write_text("first.cc", "#include \"shapes.h\"\n"
                           "enum unreferenced { only_value = 7 };\n"
                           "plane::box first_box = {{1, 2}, {3, SIDES}};\n"
                           "int main() { return area(&first_box) + only_value; }\n");
    write_text(
        "second.cc",
        "extern \"C\" int rand();\n"
        "volatile int level;\n"
        "#include \"shapes.h\"\n"
        "struct label { plane::box frame; long serial; };\n"
        "label second_label = {{{5, 6}, {7, 8}}, 9};\n"
        "static inline __attribute__((always_inline)) int noise() { return level; }\n"
        "int area(plane::box *box) { int x = box->low.down; return noise() * rand() + x; }\n");
    shell("rm -f *.o *.dwo *.dwp && set -- %s && cc=$1 && shift && "
          "$cc -g -gsplit-dwarf \"$@\" -c first.cc second.cc",
          compiler);
}

void build_program(const char *compiler)
{
    compile_units(compiler);
    shell("gcc first.o second.o -o program");
}

void open_elf(const char *path, struct opened *opened)
{
    opened->file = fixture_open(path);
    assert_ok(elf_open(opened->file, &opened->elf));
}

void opened_close(struct opened *opened)
{
    elf_close(&opened->elf);
    close(opened->file.fd);
}

struct split_units units_of(const char *path)
{
    AUTO_OPENED struct opened opened;
    open_elf(path, &opened);
    struct split_units units = {0};
    assert_ok(split_units_read(&opened.elf, &units));
    return units;
}

struct skeletons skeletons_of(const char *path)
{
    AUTO_OPENED struct opened opened;
    open_elf(path, &opened);
    struct skeletons skeletons = {0};
    assert_ok(skeletons_read(&opened.elf, &skeletons));
    return skeletons;
}

uint64_t id_of(const char *path)
{
    AUTO_SPLIT_UNITS struct split_units units = units_of(path);
    assert_true(units.count > 0);
    return units.items[0].id;
}

static struct dbgfs_error *open_input(void *context, size_t input, struct extent *file)
{
    const int fd = open(((const char *const *)context)[input], O_RDONLY | O_CLOEXEC);
    return fd < 0 ? dbgfs_error_new(DBGFS_ABSENT, "no such file") : extent_of_file(fd, file);
}

static void close_input(void *context, size_t input, struct extent file)
{
    (void)context;
    (void)input;
    close(file.fd);
}

struct dbgfs_error *pack_units(const char *output, const char *const *paths,
                               const struct dwp_unit *units, size_t count,
                               struct dwp_report *report)
{
    AUTO_CLOSE int fd = fixture_create(output);
    return dwp_write(
        &(struct dwp_request){units, count, open_input, close_input, (void *)paths, 100}, fd,
        report);
}

void pack(const char *output, const char *const *paths)
{
    AUTO_VECTOR VECTOR(struct dwp_unit) wanted = {0};
    for (size_t i = 0; paths[i]; i++) {
        AUTO_SPLIT_UNITS struct split_units units = units_of(paths[i]);
        VECTOR_EACH(unit, &units)
            VECTOR_PUSH(&wanted, (struct dwp_unit){unit->id, i});
    }
    AUTO_DWP_REPORT struct dwp_report report = {0};
    assert_ok(pack_units(output, paths, wanted.items, wanted.count, &report));
    VECTOR_EACH(problem, &report.problems)
        assert_ok(problem->error);
}

struct dbgfs_error *cut(const char *path, uint64_t id, const char *output)
{
    AUTO_OPENED struct opened opened;
    open_elf(path, &opened);
    AUTO(dwo_source_destroy) struct dwo_source *source = dwo_source_create(&opened.elf);
    AUTO_CLOSE int fd = fixture_create(output);
    return dwo_write(source, id, fd);
}

static struct elf_section section_of(const char *path, const char *name)
{
    AUTO_OPENED struct opened opened;
    open_elf(path, &opened);
    const struct elf_section *section = elf_find(&opened.elf, name);
    return section ? *section : (struct elf_section){0};
}

void patch_section(const char *path, const char *section, uint64_t offset, uint64_t number,
                   size_t size)
{
    const struct elf_section header = section_of(path, section);
    assert_true(offset + size <= header.size);
    uint8_t bytes[sizeof number];
    number_store(bytes, number, size, ORDER_LITTLE);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    assert_ok(file_write(fd, header.offset + offset, bytes, size));
}

uint64_t section_size(const char *path, const char *section)
{
    return section_of(path, section).size;
}

static void assert_prints(const char *client, bool prints)
{
    shell("DEBUGINFOD_URLS= timeout 60 %s >out 2>&1; "
          "test $(grep -cE 'across = (1, down = 2|5, down = 6)' out) -eq %d || ! cat out",
          client, prints ? 2 : 0);
}

void assert_gdb_prints(bool prints)
{
    assert_prints("gdb -nx -batch -ex 'print second_label' -ex 'print first_box' program", prints);
}

void assert_lldb_prints(bool prints)
{
    assert_prints("lldb-19 -x -b -o 'target variable second_label first_box' program", prints);
}

void assert_verifies(const char *path)
{
    shell("llvm-dwarfdump-19 --verify %s >out 2>&1 || ! cat out", path);
}
