/* Programs to symbolize, and short ways to do it. All files are in the current directory. */
#pragma once

#include "support.h"

#include "base/text.h"
#include "format/gsym/convert.h"
#include "symbolize/addresses.h"

#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

void write_text(const char *path, const char *text);
char *read_text(const char *path);
void assert_file_is(const char *path, const char *expected);

/*
 * Builds `app` from two C++ units that need no library, with nested inlining, a lambda, a cold
 * path, a function that both units define and one that nothing calls.
 */
void build_app(const char *compiler_and_flags);

/* Builds `app` for macOS, with `app.dSYM` and a link `app.dwarf` to the file in it. */
void build_mac_app(const char *architecture);

/* Writes `app.package` from the .dwo files that `app` names. */
void build_package(void);

/* These write `app.gsym`. `package` may be NULL. */
struct dbgfs_error *try_convert(const char *debug, const char *package);
void convert(const char *debug);

/* Writes every address of the text section to `addresses`. */
void list_addresses(const char *program);

/* A symbol's address by llvm-nm. */
uint64_t address_of(const char *program, const char *symbol);

/* `app.gsym`, and the files `input` and `output`, open. */
struct session {
    struct extent gsym;
    struct symbolizer *symbolizer;
    int input_fd;
    struct byte_source input;
    FILE *output;
};

struct dbgfs_error *session_open(struct session *session, struct name_style style,
                                 const char *input);
void session_close(struct session *session);
#define AUTO_SESSION CLEANUP(session_close)

/* Answers `addresses` from `app.gsym` into `output`. */
struct dbgfs_error *try_symbolize(struct name_style style, struct address_options options);

/* Adds each warning to the file `warnings`, which starts empty. */
struct warning_sink warnings_to_file(void);
