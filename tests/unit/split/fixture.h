/* A small program built with split DWARF, and the steps that the tests of this directory share. */
#pragma once

#include "support.h"

#include "format/split/dwp.h"
#include "format/split/skeleton.h"
#include "format/split/units.h"

#define GCC "g++"
#define CLANG "clang++-19"
#define TYPE_UNITS " -fdebug-types-section"
#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

/* A list of paths that ends with NULL. */
#define PATHS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define BOTH_UNITS PATHS("first.dwo", "second.dwo")

/* Writes first.cc and second.cc, which share types, and compiles each with `compiler`. */
void compile_units(const char *compiler);
/* The same, and links ./program. */
void build_program(const char *compiler);

struct opened {
    struct extent file;
    struct elf elf;
};

void open_elf(const char *path, struct opened *opened);
void opened_close(struct opened *opened);
#define AUTO_OPENED CLEANUP(opened_close)

struct split_units units_of(const char *path);
struct skeletons skeletons_of(const char *path);
/* Of the first unit. */
uint64_t id_of(const char *path);

/* Packs units whose inputs are places in `paths`. */
struct dbgfs_error *pack_units(const char *output, const char *const *paths,
                               const struct dwp_unit *units, size_t count,
                               struct dwp_report *report);
/* Packs every unit of `paths`, which must work without a problem. */
void pack(const char *output, const char *const *paths);

struct dbgfs_error *cut(const char *path, uint64_t id, const char *output);

/* Overwrites a number in a section, in place. */
void patch_section(const char *path, const char *section, uint64_t offset, uint64_t number,
                   size_t size);
uint64_t section_size(const char *path, const char *section);

/* Check that a client does, or does not, print the fields of ./program's structs. */
void assert_gdb_prints(bool prints);
void assert_lldb_prints(bool prints);

void assert_verifies(const char *path);
