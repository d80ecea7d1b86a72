#include "command.h"

#include "base/output_file.h"
#include "dbgfs/closure.h"
#include "dbgfs/remote.h"
#include "dbgfs/units.h"

static const struct argp_option options[] = {
    {"output", 'o', "OUTPUT", 0, "The file to write; clients look for PROGRAM.dwp", 0},
    {0},
};

static bool take_option(struct invocation *invocation, int key, const char *value)
{
    if (key == 'o')
        *(const char **)invocation->own = value;
    return key == 'o';
}

/* A stripped program's skeletons are in its debug file. */
static struct dbgfs_error *read_skeletons(struct dbgfs_resolver *resolver, const char *path,
                                          struct dbgfs_program *program)
{
    TRY(dbgfs_program_load(path, program));
    dbgfs_expect_units(resolver, program);
    if (!program->has_dwarf) {
        AUTO_CLOSURE struct dbgfs_closure closure = {0};
        TRY(dbgfs_closure_add_program(resolver, path, &closure));
        if (!dbgfs_module_part(closure.modules.items, DBGFS_PART_DEBUGINFO)->is_found)
            return dbgfs_error_new(
                DBGFS_ABSENT,
                "%s is stripped, and no source has its debug file; see 'dbgfs explain'", path);
        dbgfs_program_clear(program);
        *program = TAKE(closure.modules.items->debug);
    }
    return program->skeletons.count > 0
               ? NULL
               : dbgfs_error_new(DBGFS_ABSENT, "%s was not built with split DWARF", path);
}

static struct dbgfs_error *run(struct invocation *invocation)
{
    const char *output_path = *(const char **)invocation->own;
    const char *path = invocation->arguments.items[0];
    if (!output_path)
        fail_usage(invocation, "name the output with -o");
    AUTO_RESOLVER struct dbgfs_resolver *resolver = NULL;
    TRY(dbgfs_resolver_open(&invocation->options, &resolver));
    AUTO_PROGRAM struct dbgfs_program program = {0};
    TRY(read_skeletons(resolver, path, &program));
    struct stat input;
    struct stat existing;
    if (stat(path, &input) == 0 && stat(output_path, &existing) == 0 &&
        input.st_dev == existing.st_dev && input.st_ino == existing.st_ino)
        return dbgfs_error_new(DBGFS_SYSTEM, "%s: the output would replace the program",
                               output_path);
    /* The units of an earlier package may be all that is left of them. */
    AUTO_TEXTS struct texts packages = {0};
    VECTOR_PUSH(&packages, text_format("%s.dwp", path));
    texts_add(&packages, output_path);
    dbgfs_add_nearby(resolver, &packages);

    AUTO_OUTPUT_FILE struct output_file output = {0};
    TRY(output_file_start(output_path, 0666, &output));
    AUTO_TEXTS struct texts problems = {0};
    struct dbgfs_error *error =
        dbgfs_write_package(resolver, &program.skeletons, output.fd, &problems);
    VECTOR_EACH(problem, &problems)
        say_text(*problem);
    TRY(dbgfs_error_wrap(error, "%s", output_path));
    invocation->status = problems.count > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
    return output_file_commit(&output);
}

const struct command dwp_command = {
    .name = "dwp",
    .usage = "-o OUTPUT PROGRAM",
    .help = "Write a program's DWARF package\v"
            "Units come from the build tree or from the sources, as .dwo files or out of other "
            "packages. If some are missing, the rest are written and the exit status is 1.",
    .takes = RESOLVES,
    .least_arguments = 1,
    .most_arguments = 1,
    .options = options,
    .own_size = sizeof(const char *),
    .take_option = take_option,
    .run = run,
};
