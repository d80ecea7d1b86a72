#include "fixture.h"

#include "symbolize/names.h"

#include <inttypes.h>

static void every_set_of_flags_prints_as_addr2line_does(void **state)
{
    (void)state;
    write_text("app.cc",
               "volatile int sink;\n"
               "inline __attribute__((always_inline)) int inner(int n) { return n * sink; }\n"
               "__attribute__((noinline)) int outer(int n) { return inner(n) + 1; }\n"
               "int main() { return outer(sink) + 1; }\n");
    shell("g++ -g -O1 -nostdlib -Wl,-e,main app.cc -o app");
    convert("app");
    list_addresses("app");
    shell("printf '0x7777777\\n,\\n\\n' >>addresses");
    for (unsigned flags = 0; flags < 64; flags++) {
        const struct name_style style = {.demangle = flags & 1, .base_names = flags & 2};
        const struct address_options options = {.addresses = flags & 4,
                                                .functions = flags & 8,
                                                .inlines = flags & 16,
                                                .pretty = flags & 32};
        assert_ok(try_symbolize(style, options));
        char letters[8] = "";
        for (size_t bit = 0, count = 0; bit < 6; bit++)
            if (flags & 1U << bit)
                letters[count++] = "Csafip"[bit];
        shell("addr2line -%se app <addresses | diff - output", letters);
    }
}

/* Builds a program whose `main` is all on line 2 of app.c, and returns its address. */
static uint64_t build_main(const char *flags)
{
    write_text("app.c", "\nint main(void) { return 0; }\n");
    shell("gcc -g -nostdlib -Wl,-e,main %s app.c -o app", flags);
    convert("app");
    return address_of("app", "main");
}

static const struct name_style short_names = {.demangle = true, .base_names = true};
static const struct address_options one_line = {.functions = true, .pretty = true};

static void addresses_are_read_as_users_type_them(void **state)
{
    (void)state;
    const uint64_t address = build_main("");
    AUTO_FREE char *text = text_format("\xef\xbb\xbf%#" PRIx64 "\r\n  0X%" PRIX64 " \n%020" PRIx64
                                       "\n1%016" PRIx64 "\n%" PRIx64,
                                       address, address, address, address, address);
    write_text("addresses", text);
    assert_ok(try_symbolize(short_names, one_line));
    assert_file_is("output",
                   "main at app.c:2\nmain at app.c:2\nmain at app.c:2\n?? ??:0\nmain at app.c:2\n");
}

static void very_long_line_gets_one_answer(void **state)
{
    (void)state;
    shell("{ head -c 1000000 /dev/zero | tr '\\0' z; echo; echo %" PRIx64 "; } >addresses",
          build_main(""));
    assert_ok(try_symbolize(short_names, one_line));
    assert_file_is("output", "?? ??:0\nmain at app.c:2\n");
}

static void load_address_is_where_the_file_starts(void **state)
{
    (void)state;
    struct address_options options = one_line;
    options.has_load_address = true;
    options.load_address = 0x7f0000000000;
    shell("echo %" PRIx64 " >addresses", options.load_address + build_main("-pie"));
    assert_ok(try_symbolize(short_names, options));
    assert_file_is("output", "main at app.c:2\n");

    build_mac_app("arm64");
    convert("app.dwarf");
    shell("echo %" PRIx64 " >addresses",
          options.load_address + address_of("app", "_main") - 0x100000000);
    assert_ok(try_symbolize(short_names, options));
    assert_file_is("output", "main at a.cc:4\n");
}

static void json_has_one_object_for_each_argument(void **state)
{
    (void)state;
    AUTO_FREE char *address = text_format("%#" PRIx64, build_main(""));
    AUTO_SESSION struct session session;
    assert_ok(session_open(&session, short_names, "/dev/null"));
    assert_ok(symbolize_arguments(session.symbolizer, &(struct address_options){.json = true},
                                  (const char *[]){address, "1", "word"}, 3, session.output));
    AUTO_FREE char *expected = text_format(
        "{\"address\":\"%s\",\"frames\":[{\"function\":\"main\",\"file\":\"app.c\",\"line\":2}]}\n"
        "{\"address\":\"0x1\",\"frames\":[]}\n"
        "{\"address\":null,\"frames\":[]}\n",
        address);
    assert_file_is("output", expected);
}

/* Asks for one address at a time, and only once the one before has been answered. */
static struct dbgfs_error *ask_in_turn(void *context, void *bytes, size_t capacity, size_t *size)
{
    size_t *asked = context;
    shell("test $(wc -l <output) = %zu", *asked);
    *size = ++*asked <= 3 ? (size_t)snprintf(bytes, capacity, "%zu\n", *asked) : 0;
    return NULL;
}

static void each_answer_is_written_before_the_next_wait(void **state)
{
    (void)state;
    build_main("");
    AUTO_SESSION struct session session;
    assert_ok(session_open(&session, short_names, "/dev/null"));
    size_t asked = 0;
    assert_ok(symbolize_stream(session.symbolizer, &one_line,
                               (struct byte_source){ask_in_turn, &asked}, session.output));
    assert_int_equal(asked, 4);
}

static void failure_to_write_is_an_error(void **state)
{
    (void)state;
    shell("ln -s /dev/full output; echo %" PRIx64 " >addresses", build_main(""));
    assert_fails(try_symbolize(short_names, one_line), DBGFS_SYSTEM, "No space left");
}

static void names_carry_no_terminal_escapes(void **state)
{
    (void)state;
    write_text("app.c", "#line 1 \"caf\\303\\251\\033[2J\\n\\302\\233\\377.c\"\n"
                        "int main(void) { return 0; }\n");
    shell("clang-19 -g -w -nostdlib -Wl,-e,main app.c -o app && objcopy --redefine-sym "
          "main='m\033]0;n' app");
    convert("app");
    list_addresses("app");
    shell("sed -i 1q addresses");
    assert_ok(try_symbolize(short_names, one_line));
    assert_file_is("output", "m\\x1b]0;n at caf\xc3\xa9\\x1b[2J\\x0a\\xc2\\x9b\\xff.c:1\n");
    assert_ok(try_symbolize(short_names, (struct address_options){.json = true}));
    shell("grep -qF 'm\\\\x1b]0;n' output");
}

static void assert_demangles(const char *name, const char *expected)
{
    AUTO_BUFFER struct buffer text = {0};
    append_demangled(&text, name);
    VECTOR_PUSH(&text, 0);
    assert_string_equal((const char *)text.items, expected);
}

static void cpp_and_rust_names_are_demangled(void **state)
{
    (void)state;
    assert_demangles("_ZNK6shapes3BoxIiE4areaEv", "shapes::Box<int>::area() const");
    assert_demangles("_Z1fi.cold", "f(int) [clone .cold]");
    assert_demangles("_Z1fi@@LIB_1.0", "f(int)@@LIB_1.0");
    assert_demangles("_ZN3app4main17h0f1e2d3c4b5a6978E", "app::main");
    assert_demangles("_RNvCs1234_3app4main", "app::main");
    assert_demangles("_Znot_a_name", "_Znot_a_name");
    assert_demangles("f", "f");
}

static void name_that_doubles_at_each_step_stays_mangled(void **state)
{
    (void)state;
    AUTO_FREE char *name = text_copy("_Z1f1AIiiE");
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++) {
        AUTO_FREE char *shorter = name;
        name = text_format("%sS_IS%c_S%c_E", shorter, *digit, *digit);
    }
    assert_demangles(name, name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(every_set_of_flags_prints_as_addr2line_does),
        SCRATCH_TEST(addresses_are_read_as_users_type_them),
        SCRATCH_TEST(very_long_line_gets_one_answer),
        SCRATCH_TEST(load_address_is_where_the_file_starts),
        SCRATCH_TEST(json_has_one_object_for_each_argument),
        SCRATCH_TEST(each_answer_is_written_before_the_next_wait),
        SCRATCH_TEST(failure_to_write_is_an_error),
        SCRATCH_TEST(names_carry_no_terminal_escapes),
        SCRATCH_TEST(cpp_and_rust_names_are_demangled),
        SCRATCH_TEST(name_that_doubles_at_each_step_stays_mangled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
