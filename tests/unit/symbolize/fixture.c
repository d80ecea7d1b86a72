#include "fixture.h"

#include "format/split/dwp.h"
#include "format/split/skeleton.h"

static const char shared_header[] =
    "#define INLINE inline __attribute__((always_inline))\n"
    "extern volatile int sink;\n"
    "namespace shapes {\n"
    "template <class T> struct Box {\n"
    "    T side;\n"
    "    INLINE T area() const { sink = 1; return side * side; }\n"
    "    INLINE T volume() const { return area() * side + sink; }\n"
    "};\n"
    "}\n"
    "__attribute__((noinline)) inline int in_both(int n) { return shapes::Box<int>{n}.area(); }\n"
    "__attribute__((cold, noreturn)) void give_up(int);\n"
    "int measure(int);\n";

static const char first_unit[] =
    "#include \"include/shared.h\"\n"
    "volatile int sink;\n"
    "__attribute__((noinline)) static int local(int n) { return sink ? n * 3 : n + sink; }\n"
    "int main() {\n"
    "    auto twice = [](int n) __attribute__((noinline)) { return local(n) + in_both(n); };\n"
    "    return twice(sink) + measure(sink);\n"
    "}\n";

static const char second_unit[] =
    "#include \"include/shared.h\"\n"
    "int never_called(int n) { return shapes::Box<int>{n}.volume(); }\n"
    "void give_up(int n) { for (;;) sink = n; }\n"
    "int measure(int count) {\n"
    "    int total = in_both(count);\n"
    "    for (int i = 0; i < count; i++) {\n"
    "        if (sink < 0)\n"
    "            give_up(shapes::Box<int>{total}.area());\n"
    "        total += shapes::Box<int>{i}.volume();\n"
    "    }\n"
    "    return total;\n"
    "}\n";

void write_text(const char *path, const char *text)
{
    fixture_write(path, text, strlen(text));
}

char *read_text(const char *path)
{
    struct buffer text = {0};
    assert_ok(file_load(path, &text));
    return (char *)text.items;
}

void assert_file_is(const char *path, const char *expected)
{
    AUTO_FREE char *text = read_text(path);
    assert_string_equal(text, expected);
}

static void write_sources(void)
{
    shell("mkdir -p include");
    write_text("include/shared.h", shared_header);
    write_text("a.cc", first_unit);
    write_text("b.cc", second_unit);
}

void build_app(const char *compiler_and_flags)
{
    write_sources();
    shell("%s -fno-exceptions -nostdlib -Wl,-e,main,--build-id a.cc b.cc -o app",
          compiler_and_flags);
}

void build_mac_app(const char *architecture)
{
    write_sources();
    shell("clang++-19 --target=%s-apple-macos13 -std=c++17 -g -O2 -fno-exceptions -c a.cc b.cc && "
          "ld64.lld-19 -arch %s -platform_version macos 13 13 a.o b.o -o app && dsymutil-19 app && "
          "ln -sf app.dSYM/Contents/Resources/DWARF/app app.dwarf",
          architecture, architecture);
}

static struct dbgfs_error *open_dwo(void *context, size_t input, struct extent *file)
{
    const struct skeletons *skeletons = context;
    *file = fixture_open(skeletons->items[input].name);
    return NULL;
}

static void close_dwo(void *context, size_t input, struct extent file)
{
    (void)context, (void)input;
    close(file.fd);
}

void build_package(void)
{
    const struct extent program = fixture_open("app");
    AUTO_ELF struct elf elf = {0};
    AUTO_SKELETONS struct skeletons skeletons = {0};
    assert_ok(elf_open(program, &elf));
    assert_ok(skeletons_read(&elf, &skeletons));
    assert_int_equal(skeletons.count, 2);
    const struct dwp_unit units[] = {{skeletons.items[0].id, 0}, {skeletons.items[1].id, 1}};
    AUTO_CLOSE int fd = fixture_create("app.package");
    AUTO_DWP_REPORT struct dwp_report report = {0};
    assert_ok(dwp_write(&(struct dwp_request){units, 2, open_dwo, close_dwo, &skeletons, 0}, fd,
                        &report));
    close(program.fd);
}

struct dbgfs_error *try_convert(const char *debug, const char *package)
{
    const char *const paths[] = {debug, package};
    struct extent files[COUNT_OF(paths)];
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        files[i] = paths[i] ? fixture_open(paths[i]) : (struct extent){.fd = -1};
    AUTO_CLOSE int fd = fixture_create("app.gsym");
    struct dbgfs_error *error =
        gsym_convert(&(struct gsym_inputs){files[0], package ? &files[1] : NULL}, fd);
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        file_close(&files[i].fd);
    return error;
}

void convert(const char *debug)
{
    assert_ok(try_convert(debug, NULL));
}

void list_addresses(const char *program)
{
    shell("set -- $(llvm-objdump-19 -h %s | grep -E ' (\\.|__)text ') && "
          "printf '0x%%x\\n' $(seq $((0x$4)) $((0x$4 + 0x$3 - 1))) >addresses",
          program);
}

uint64_t address_of(const char *program, const char *symbol)
{
    shell("llvm-nm-19 %s | grep ' %s$' >symbol", program, symbol);
    AUTO_FREE char *line = read_text("symbol");
    return strtoull(line, NULL, 16);
}

struct dbgfs_error *session_open(struct session *session, struct name_style style,
                                 const char *input)
{
    *session = (struct session){
        .gsym = fixture_open("app.gsym"),
        .input_fd = fixture_open(input).fd,
        .input = byte_source_of_descriptor(&session->input_fd),
        .output = fopen("output", "we"),
    };
    lseek(session->input_fd, 0, SEEK_SET);
    return symbolizer_open(session->gsym, "app.gsym", style, &session->symbolizer);
}

void session_close(struct session *session)
{
    symbolizer_close_at(&session->symbolizer);
    close(session->gsym.fd);
    close(session->input_fd);
    fclose(session->output);
}

struct dbgfs_error *try_symbolize(struct name_style style, struct address_options options)
{
    AUTO_SESSION struct session session;
    TRY(session_open(&session, style, "addresses"));
    return symbolize_stream(session.symbolizer, &options, session.input, session.output);
}

static void append_warning(void *context, const char *message)
{
    (void)context;
    FILE *file = fopen("warnings", "ae");
    fprintf(file, "%s\n", message);
    fclose(file);
}

struct warning_sink warnings_to_file(void)
{
    write_text("warnings", "");
    return (struct warning_sink){append_warning, NULL};
}
