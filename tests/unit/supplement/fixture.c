#include "fixture.h"

#include "format/supplement/merge.h"

#include <sys/stat.h>

static const char *const sources[][2] = {
    {"shared.h",
     "#define SHARED_LIMIT 77\n"
     "struct point {\n"
     "    long abscissa, ordinate;\n"
     "#ifdef __cplusplus\n"
     "    virtual int kind() const;\n" /* Units but one have only a declaration of such a class. */
     "    long sum() const { return abscissa + ordinate; }\n"
     "#endif\n"
     "};\n"
     "typedef struct point point;\n"
     "extern volatile long sink;\n"
     "static inline __attribute__((always_inline)) void doubled(const long *value, long *to)\n"
     "{\n"
     "    sink = 1;\n"
     "    *to = *value * 2;\n"
     "    sink = 2;\n"
     "}\n"
     "long first_function(point *where, long *to), second_function(point *where, long *to);\n"},
    /* Large enough for references of one, two and three bytes. */
    {"local.h", "#define TEN(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) \\\n"
                "    f(n##7) f(n##8) f(n##9)\n"
                "#define HUNDRED(f, n) TEN(f, n##0) TEN(f, n##1) TEN(f, n##2) TEN(f, n##3) \\\n"
                "    TEN(f, n##4) TEN(f, n##5) TEN(f, n##6) TEN(f, n##7) TEN(f, n##8)\n"
                "#define PART(n) struct part##n { char piece##n[n % 9 + 1]; } member##n;\n"
                "struct local { HUNDRED(PART, 1) HUNDRED(PART, 2) HUNDRED(PART, 3)\n"
                "               HUNDRED(PART, 4) HUNDRED(PART, 5) HUNDRED(PART, 6) };\n"},
    {"body.h", "#include \"shared.h\"\n"
               "#ifdef WITH_LOCAL\n"
               "#include \"local.h\"\n"
               "static struct local *volatile unused __attribute__((used));\n"
               "#endif\n"
               "#ifdef WITH_STRANGER\n"
               "struct stranger { long alpha, beta, gamma, delta; };\n"
               "static struct stranger *volatile unused __attribute__((used));\n"
               "#endif\n"
               "long FUNCTION(point *where, long *to)\n"
               "{\n"
               "#ifdef __cplusplus\n"
               "    const long total = where->sum();\n"
               "#else\n"
               "    const long total = where->abscissa + where->ordinate;\n"
               "#endif\n"
               "    doubled(&total, to);\n"
               "    return total;\n"
               "}\n"},
    {"one.c", "#define FUNCTION first_function\n#include \"body.h\"\n"},
    {"two.c", "#define FUNCTION second_function\n#include \"body.h\"\n"},
    {"main.c", "#include \"shared.h\"\n"
               "#ifdef __cplusplus\n"
               "int point::kind() const { return 42; }\n"
               "#endif\n"
               "volatile long sink;\n"
               "point origin;\n"
               "int main(int count, char **arguments)\n"
               "{\n"
               "    long result;\n"
               "    origin.abscissa = 3, origin.ordinate = 4;\n"
               "    first_function(&origin, count > 1 ? 0 : &result);\n"
               "    return second_function(&origin, &result) != 7;\n"
               "}\n"},
};

void fixture_compile(const char *compiler)
{
    shell("rm -rf ./*");
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        fixture_write(sources[i][0], sources[i][1], strlen(sources[i][1]));
    shell("%s -O2 -DWITH_LOCAL one.c two.c main.c -o plain", compiler);
    shell("%s -O2 -DWITH_STRANGER one.c two.c main.c -o neighbour", compiler);
}

void fixture_pack(const char *dwz_options)
{
    shell("cp plain packed && cp neighbour left && cp neighbour right && "
          "dwz %s -m common packed left right",
          dwz_options);
}

static struct dbgfs_error *merge_files(struct extent debug_file, struct extent supplement_file)
{
    AUTO_ELF struct elf debug = {0};
    AUTO_ELF struct elf supplement = {0};
    AUTO_ELF_OUTPUT struct elf_output output = {0};
    TRY(elf_open(debug_file, &debug));
    if (supplement_file.fd >= 0)
        TRY(elf_open(supplement_file, &supplement));
    TRY(elf_output_copy(&debug, &output));
    TRY(supplement_merge(&debug, supplement_file.fd >= 0 ? &supplement : NULL, &output));
    AUTO_CLOSE int fd = fixture_create("merged");
    assert_int_equal(fchmod(fd, 0700), 0);
    return elf_output_write(&output, fd);
}

struct dbgfs_error *fixture_merge(const char *debug, const char *supplement)
{
    struct extent debug_file = fixture_open(debug);
    struct extent supplement_file = {.fd = -1};
    if (supplement)
        supplement_file = fixture_open(supplement);
    struct dbgfs_error *error = merge_files(debug_file, supplement_file);
    file_close(&debug_file.fd);
    file_close(&supplement_file.fd);
    return error;
}

void fixture_build(const char *compiler, const char *dwz_options)
{
    fixture_compile(compiler);
    fixture_pack(dwz_options);
    assert_ok(fixture_merge("packed", "common"));
    shell("mv common hidden");
}
