#include "fixture.h"

#include "symbolize/log.h"

#include <inttypes.h>

#define KNOWN_ID "0123456789abcdef"

static struct dbgfs_error *find_gsym(void *context, struct log_module *module)
{
    const struct session *session = context;
    const struct dbgfs_id_text text = dbgfs_id_format(module->id);
    if (!text_equal(text.hex, KNOWN_ID))
        return dbgfs_error_new(DBGFS_ABSENT, "no source has %s", text.hex);
    module->gsym = session->gsym;
    module->origin = "app.gsym";
    return NULL;
}

static void build_crasher(const char *flags)
{
    write_text("app.c", "#include <stdlib.h>\n"
                        "static inline __attribute__((always_inline)) int peek(volatile int *p) {\n"
                        "    return p[1];\n"
                        "}\n"
                        "int main(void) {\n"
                        "    return peek(malloc(4));\n"
                        "}\n");
    shell("clang-19 -g -Wl,--build-id=0x" KNOWN_ID " %s app.c -o app", flags);
    convert("app");
}

static void filter_log(void)
{
    AUTO_SESSION struct session session;
    assert_ok(session_open(&session, (struct name_style){0}, "log"));
    const struct log_options options = {
        {.base_names = true}, find_gsym, &session, warnings_to_file()};
    assert_ok(symbolize_log(&options, session.input, session.output));
}

static void real_sanitizer_report_is_annotated(void **state)
{
    (void)state;
    build_crasher("-fsanitize=address");
    shell("! ASAN_OPTIONS=symbolize=0 ./app 2>log && ! grep peek log");
    filter_log();
    shell("grep -m1 -A2 '#0' output | sed 1d >frames");
    assert_file_is("frames", "        in peek app.c:3\n        inlined by main app.c:6\n");
    shell("grep -Ev '^ +(in|inlined by) ' output | cmp - log");
}

static void tombstone_is_annotated_across_modules(void **state)
{
    (void)state;
    build_crasher("");
    AUTO_FREE char *known = text_format("F DEBUG   :   #01 pc %016" PRIx64
                                        "  /data/libc++x.so (main+4) (BuildId: 0123456789ABCDEF)",
                                        address_of("app", "main"));
    const char *unknown = "  #00 pc 0000000000001000  /system/libc.so (BuildId: ffff)\r\n";
    AUTO_FREE char *log = text_format("backtrace:\r\n%s%s\r\n%s%s", unknown, known, unknown, known);
    write_text("log", log);
    filter_log();
    AUTO_FREE char *expected =
        text_format("backtrace:\r\n%s%s\r\n    in main app.c:5\r\n%s%s\n    in main app.c:5\n",
                    unknown, known, unknown, known);
    assert_file_is("output", expected);
    assert_file_is("warnings", "no source has ffff\n");
}

static void other_lines_pass_unchanged(void **state)
{
    (void)state;
    build_crasher("");
    write_text("log", "#0 0x1 (app+0x1000)\n(BuildId: " KNOWN_ID
                      ")\n#0 (app+0x) (BuildId: " KNOWN_ID ")\n#0 (app+0x1000) (BuildId: \n");
    shell("head -c 700000 /dev/zero >>log && cat app >>log");
    filter_log();
    shell("cmp log output");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(real_sanitizer_report_is_annotated),
        SCRATCH_TEST(tombstone_is_annotated_across_modules),
        SCRATCH_TEST(other_lines_pass_unchanged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
