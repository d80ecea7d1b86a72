#include "command.h"

#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>

const char *argp_program_version = "dbgfs " DBGFS_VERSION;

static const struct command *const commands[] = {
    &run_command,     &mount_command,     &unmount_command, &status_command, &ls_command,
    &explain_command, &prefetch_command,  &pack_command,    &replay_command, &export_command,
    &dwp_command,     &symbolize_command, &trace_command,   &cache_command,
};

static void print_help(FILE *stream)
{
    fputs("Usage: dbgfs COMMAND [OPTION]... [ARGUMENT]...\n"
          "Shows debuggers the debug files in packages, archives, recordings and servers.\n\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-10s %.*s\n", commands[i]->name, (int)strcspn(commands[i]->help, "\v"),
                commands[i]->help);
    fputs("\n'dbgfs COMMAND --help' says more. 'dbgfs --version' gives the version.\n", stream);
}

static int run(const struct command *command, int argc, char **argv)
{
    CLEANUP(invocation_clear) struct invocation invocation;
    invocation_parse(command, argc, argv, &invocation);
    /* A mount or a recording may need a descriptor for each of thousands of files. */
    getrlimit(RLIMIT_NOFILE, &invocation.file_limit);
    const rlim_t most = invocation.file_limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});

    struct dbgfs_error *error = command->run(&invocation);
    if (!error && (fflush(stdout) != 0 || ferror(stdout)))
        error = dbgfs_error_errno("cannot write the output");
    if (error)
        say_text(error->message);
    return dbgfs_failed(error) ? EXIT_FAILURE : invocation.status;
}

/* mount(8) has mount.fuse3 run "dbgfs SOURCE MOUNTPOINT -o OPTIONS". */
static bool is_call_of_helper(int argc, char **argv)
{
    if (argc != 5 || !text_equal(argv[3], "-o"))
        return false;
    /* It always passes one of these, which tells it from a mistyped "dbgfs pack core -o FILE". */
    AUTO_TEXTS struct texts options = {0};
    texts_split(&options, argv[4], ",");
    return texts_contain(&options, "suid") || texts_contain(&options, "nosuid");
}

static int mount_for_helper(char **argv)
{
    /* mount(8) removes HOME, and mount.fuse3 then claims /root for any user. */
    const struct passwd *user = getpwuid(geteuid());
    if (user)
        setenv("HOME", user->pw_dir, true);
    /*
     * `mount -a` knows by its name that a line of fstab is mounted. Every user can read that name,
     * so it must not hold a URL's password or token; nor can it hold libfuse's separators.
     */
    const char *source = argv[1];
    const bool can_show = !strpbrk(source, strstr(source, "://") ? ",\\@?" : ",\\");
    AUTO_FREE char *name = text_format("-ofsname=%s", can_show ? source : "dbgfs");
    char *words[] = {argv[0], name, argv[1], argv[2], argv[3], argv[4], NULL};
    return run(&mount_command, COUNT_OF(words) - 1, words);
}

int main(int argc, char **argv)
{
    /* Otherwise the first files to be opened would get the messages. */
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return EXIT_FAILURE;
    const char *word = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (text_equal(word, commands[i]->name))
            return run(commands[i], argc - 1, argv + 1);
        if (argc > 2 && text_equal(word, "help") && text_equal(argv[2], commands[i]->name))
            return run(commands[i], 2, (char *[]){argv[2], (char[]){"--help"}, NULL});
    }
    if (is_call_of_helper(argc, argv))
        return mount_for_helper(argv);
    if (text_equal(word, "--version") || text_equal(word, "-V")) {
        puts(argp_program_version);
        return EXIT_SUCCESS;
    }
    if (text_equal(word, "--help") || text_equal(word, "-h") || text_equal(word, "help")) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (*word)
        say("'%s' is not a command; see 'dbgfs --help'", word);
    else
        print_help(stderr);
    return EXIT_USAGE;
}
