#include "fixture.h"

#include "symbolize/example_paths.h"
#include "symbolize/trace.h"

#include <inttypes.h>

/* Runs a program with the example hook, which writes `trace.log`. */
static void record_trace(void)
{
    write_text("app.c", "#include <pthread.h>\n"
                        "void leaf(void) {}\n"
                        "void *work(void *unused) {\n"
                        "    leaf();\n"
                        "    return unused;\n"
                        "}\n"
                        "int main(void) {\n"
                        "    pthread_t thread;\n"
                        "    work(0);\n"
                        "    pthread_create(&thread, 0, work, 0);\n"
                        "    pthread_join(thread, 0);\n"
                        "    leaf();\n"
                        "}\n");
    shell("gcc -g -Wall -Werror -finstrument-functions app.c '" TRACE_HOOK "' -o app && ./app");
    convert("app");
}

static struct dbgfs_error *try_trace(enum trace_format format)
{
    AUTO_SESSION struct session session;
    TRY(session_open(&session, (struct name_style){.base_names = true}, "trace.log"));
    return trace_convert(session.symbolizer, &(struct trace_options){format, warnings_to_file()},
                         session.input, session.output);
}

/* Writes a log in which @main, @work and @leaf stand for addresses with this slide. */
static void append_log(uint64_t slide, const char *text)
{
    write_text("template", text);
    shell("sed 's/@main/%" PRIx64 "/; s/@work/0x%" PRIx64 "/; s/@leaf/%" PRIX64
          "/' template >>trace.log",
          slide + address_of("app", "main"), slide + address_of("app", "work"),
          slide + address_of("app", "leaf"));
}

static void write_log(const char *text)
{
    record_trace();
    shell("rm trace.log");
    append_log(0x555500000000, text);
}

static void calls_are_indented_by_thread(void **state)
{
    (void)state;
    record_trace();
    assert_ok(try_trace(TRACE_TREE));
    shell("awk '{ if (!($1 in n)) n[$1] = ++count; sub(/[^ ]*/, n[$1]); sub(/0x.*/, \"libc\") } 1' "
          "output >tree");
    assert_file_is("tree", "1 Enter main, called from libc\n"
                           "1   Enter work, called from main (app.c:9)\n"
                           "1     Enter leaf, called from work (app.c:4)\n"
                           "1     Exit leaf\n"
                           "1   Exit work\n"
                           "2 Enter work, called from libc\n"
                           "2   Enter leaf, called from work (app.c:4)\n"
                           "2   Exit leaf\n"
                           "2 Exit work\n"
                           "1   Enter leaf, called from main (app.c:12)\n"
                           "1   Exit leaf\n"
                           "1 Exit main\n");
    assert_file_is("warnings", "");
}

static void calls_are_counted_by_function_and_by_stack(void **state)
{
    (void)state;
    record_trace();
    assert_ok(try_trace(TRACE_COUNTS));
    assert_file_is("output", "3 leaf\n2 work\n1 main\n");
    assert_ok(try_trace(TRACE_FOLDED));
    assert_file_is("output",
                   "main 1\nmain;work 1\nmain;work;leaf 1\nwork 1\nwork;leaf 1\nmain;leaf 1\n");
}

static void untidy_log_reads_as_a_clean_one(void **state)
{
    (void)state;
    write_log("\xef\xbb\xbf"
              "ADDRESS_OF_MAIN 0x@main\r\n\r\n"
              "e 0x1 @main (nil)\r\n"
              "E\t1  123 0x456 \r\n"
              "x 1 123 456\r\n"
              "e 1 0x55");
    assert_ok(try_trace(TRACE_TREE));
    assert_file_is("output", "[1] Enter main, called from 0x0\n"
                             "[1]   Enter 0x123, called from 0x456\n"
                             "[1]   Exit 0x123\n");
    assert_file_is("warnings", "line 6: the log is cut off\n");
}

static void unbalanced_exits_keep_the_tree_in_shape(void **state)
{
    (void)state;
    write_log("ADDRESS_OF_MAIN @main\n"
              "x 1 @leaf 0\n"
              "e 1 @main 0\nx 1 @leaf 0\n"
              "e 1 @work 0\ne 1 @leaf 0\nx 1 @work 0\n"
              "x 1 @main 0\n");
    assert_ok(try_trace(TRACE_TREE));
    assert_file_is("output", "[1] Exit leaf\n"
                             "[1] Enter main, called from 0x0\n"
                             "[1]   Exit leaf\n"
                             "[1]   Enter work, called from 0x0\n"
                             "[1]     Enter leaf, called from 0x0\n"
                             "[1]   Exit work\n"
                             "[1] Exit main\n");
}

static void malformed_line_is_reported_by_number(void **state)
{
    (void)state;
    write_log("ADDRESS_OF_MAIN @main\ne 1 @main 0\ne 1 oops 0\ne 1 @leaf 0\n");
    assert_fails(try_trace(TRACE_FOLDED), DBGFS_CORRUPT, "line 3");
    assert_file_is("output", "main 1\nmain;leaf 1\n");
    shell("grep -q '^line 3: expected' warnings && sed -i 1d trace.log");
    assert_fails(try_trace(TRACE_TREE), DBGFS_CORRUPT, "line 1: expected \"ADDRESS_OF_MAIN");
    write_text("trace.log", "");
    assert_fails(try_trace(TRACE_TREE), DBGFS_CORRUPT, "empty");
}

static void runs_in_one_log_have_their_own_offsets(void **state)
{
    (void)state;
    const char *run = "ADDRESS_OF_MAIN @main\ne 1 @main 0\ne 1 @leaf 0\n";
    write_log(run);
    append_log(0x7000, run);
    assert_ok(try_trace(TRACE_FOLDED));
    assert_file_is("output", "main 2\nmain;leaf 2\n");
    append_log(0x7010, run);
    assert_fails(try_trace(TRACE_COUNTS), DBGFS_CORRUPT, "line 7: main cannot be at this address");
}

static void thumb_and_arm_functions_may_be_mixed(void **state)
{
    (void)state;
    write_log("");
    append_log(1, "ADDRESS_OF_MAIN @main\ne 1 @main 0\n");
    append_log(0, "e 1 @work 0\nADDRESS_OF_MAIN @main\n");
    append_log(1, "e 1 @leaf 0\n");
    assert_ok(try_trace(TRACE_FOLDED));
    assert_file_is("output", "main 1\nmain;work 1\nleaf 1\n");
}

static void no_call_is_lost_when_stacks_outgrow_memory(void **state)
{
    (void)state;
    write_log("ADDRESS_OF_MAIN @main\ne 0 @main 0\n");
    shell("seq 300000 | sed 's/.*/e 0 & 0\\nx 0 & 0\\ne & 1 0\\nx & 1 0/' >>trace.log");
    assert_ok(try_trace(TRACE_FOLDED));
    shell("test $(grep -c '^main;0x' output) = 300000 && test $(grep -c '^0x1 ' output) = 2 &&"
          "awk '{ total += $2 } END { exit total != 600001 }' output");
}

static void deep_recursion_gives_lines_of_bounded_length(void **state)
{
    (void)state;
    write_log("ADDRESS_OF_MAIN @main\n");
    shell("yes 'e 1 1 0' | head -n 5000 >>trace.log");
    assert_ok(try_trace(TRACE_TREE));
    shell("test $(wc -L <output) -lt 500 && tail -n 1 output | grep -q '<4999> Enter'");
    assert_ok(try_trace(TRACE_FOLDED));
    shell("test $(wc -l <output) = 1024 && tail -n 1 output | grep -q ' 3977$'");
    shell("yes 'e 1 1 0' | head -n 1000000 >>trace.log");
    assert_fails(try_trace(TRACE_FOLDED), DBGFS_LIMIT, "more than 1000000 calls have no exit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(calls_are_indented_by_thread),
        SCRATCH_TEST(calls_are_counted_by_function_and_by_stack),
        SCRATCH_TEST(untidy_log_reads_as_a_clean_one),
        SCRATCH_TEST(unbalanced_exits_keep_the_tree_in_shape),
        SCRATCH_TEST(malformed_line_is_reported_by_number),
        SCRATCH_TEST(runs_in_one_log_have_their_own_offsets),
        SCRATCH_TEST(thumb_and_arm_functions_may_be_mixed),
        SCRATCH_TEST(no_call_is_lost_when_stacks_outgrow_memory),
        SCRATCH_TEST(deep_recursion_gives_lines_of_bounded_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
