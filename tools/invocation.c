/* From a command line and the environment to an invocation. */
#include "command.h"

#include "base/path.h"
#include "base/tree.h"

#include <ctype.h>
#include <pwd.h>

#define DEFAULT_CACHE_LIMIT (UINT64_C(10) << 30)

enum {
    KEY_OFFLINE = 0x1000,
    KEY_TRUST,
    KEY_CACHE_SIZE,
    KEY_JSON,
};

static const struct {
    unsigned group;
    struct argp_option option;
} common_options[] = {
    {TAKES_SOURCES, {"source", 's', "SOURCE", 0, "Also look in this directory, file or URL", 0}},
    {TAKES_SOURCES, {"offline", KEY_OFFLINE, NULL, 0, "Make no network request", 0}},
    {TAKES_SOURCES,
     {"trust", KEY_TRUST, NULL, 0, "Let the sources' gdb scripts and libthread_db through", 0}},
    {TAKES_CACHE,
     {"cache-size", KEY_CACHE_SIZE, "SIZE", 0, "Keep the cache under SIZE (default: 10G)", 0}},
    {TAKES_JSON, {"json", KEY_JSON, NULL, 0, "Print JSON", 0}},
};

void fail_usage(const struct invocation *invocation, const char *format, ...)
{
    AUTO_FREE char *message = TEXT_FORMAT_ARGUMENTS(format);
    say("%s; see 'dbgfs %s --help'", message, invocation->command->name);
    _exit(EXIT_USAGE);
}

uint64_t parse_size(const struct invocation *invocation, const char *text)
{
    static const char units[] = "KMGT";
    char *end = NULL;
    double size = isdigit((unsigned char)*text) ? strtod(text, &end) : 0;
    end = end ? end + strspn(end, " ") : NULL;
    const char *unit = end && *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        size *= (double)(UINT64_C(1) << 10 * (unit - units + 1));
        end += 1 + (tolower((unsigned char)end[1]) == 'i');
    }
    if (!end || (*end && strcasecmp(end, "b") != 0) || size > (double)(INT64_MAX / 2))
        fail_usage(invocation, "'%s' is not a size such as 500M or 20G", text);
    return (uint64_t)size;
}

static error_t take(int key, char *value, struct argp_state *state) // NOLINT: argp's signature.
{
    struct invocation *invocation = state->input;
    const struct command *command = invocation->command;
    struct dbgfs_options *options = &invocation->options;
    if (key == ARGP_KEY_ARG)
        texts_add(&invocation->arguments, value);
    /* symbolize has addr2line's -s, which takes no value. */
    if ((key == 's' && value && command->takes & TAKES_SOURCES) ||
        (key == ARGP_KEY_ARG && command->arguments_are_sources))
        texts_add(&options->sources, value);
    else if (key == 'h')
        argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
    else if (key == KEY_OFFLINE)
        options->offline = true;
    else if (key == KEY_TRUST)
        options->trust = true;
    else if (key == KEY_CACHE_SIZE)
        options->cache_limit = parse_size(invocation, value);
    else if (key == KEY_JSON)
        invocation->json = true;
    else if (key != ARGP_KEY_ARG &&
             !(command->take_option && command->take_option(invocation, key, value)))
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static char *usual_cache_directory(void)
{
    const char *base = variable("XDG_CACHE_HOME");
    if (base && *base == '/')
        return path_join(base, "dbgfs");
    /* The kernel gives a core_pattern handler no environment. */
    const struct passwd *user = variable("HOME") ? NULL : getpwuid(geteuid());
    const char *home = user ? user->pw_dir : variable("HOME");
    return path_join(home ? home : "/", ".cache/dbgfs");
}

static char *cache_directory(void)
{
    if (variable("DBGFS_CACHE"))
        return text_copy(variable("DBGFS_CACHE"));
    AUTO_FREE char *usual = usual_cache_directory();
    if (!dbgfs_failed(directory_make(usual, 0700)) && access(usual, W_OK) == 0)
        return TAKE(usual);
    /* Containers and services often have no home that they can write to. */
    return text_format("%s/dbgfs-cache-%u", variable("TMPDIR") ? variable("TMPDIR") : "/tmp",
                       geteuid());
}

/* Separated by white space, since a URL holds colons. Paths alone may also be joined as in PATH. */
static void add_inherited_sources(struct texts *sources)
{
    AUTO_TEXTS struct texts words = {0};
    if (variable("DBGFS_SOURCES"))
        texts_split(&words, variable("DBGFS_SOURCES"), " \t\r\n");
    VECTOR_EACH(word, &words) {
        if (strstr(*word, "://") || access(*word, F_OK) == 0)
            texts_add(sources, *word);
        else
            texts_split(sources, *word, ":");
    }
}

void invocation_parse(const struct command *command, int argc, char **argv,
                      struct invocation *invocation)
{
    *invocation = (struct invocation){
        .command = command,
        .options = {.cache_limit = DEFAULT_CACHE_LIMIT,
                    .report = say_text,
                    .progress = show_progress},
        .own = memory_zeroed(1, command->own_size + 1),
    };
    if (variable("DBGFS_CACHE_SIZE"))
        invocation->options.cache_limit = parse_size(invocation, variable("DBGFS_CACHE_SIZE"));
    for (int i = 1; i < argc && command->takes & TAKES_COMMAND; i++) {
        if (text_equal(argv[i], "--")) {
            invocation->rest = argv + i + 1;
            argc = i;
        }
    }

    AUTO_VECTOR VECTOR(struct argp_option) options = {0};
    for (const struct argp_option *own = command->options; own && (own->name || own->key); own++)
        VECTOR_PUSH(&options, *own);
    for (size_t i = 0; i < COUNT_OF(common_options); i++)
        if (command->takes & common_options[i].group)
            VECTOR_PUSH(&options, common_options[i].option);
    VECTOR_PUSH(&options, (struct argp_option){.key = 'h', .flags = OPTION_HIDDEN});
    VECTOR_PUSH(&options, (struct argp_option){0});
    AUTO_FREE char *name = text_format("dbgfs %s", command->name);
    argv[0] = name;
    argp_err_exit_status = EXIT_USAGE;
    const struct argp syntax = {
        .options = options.items, .parser = take, .args_doc = command->usage, .doc = command->help};
    argp_parse(&syntax, argc, argv, ARGP_IN_ORDER, NULL, invocation);

    const size_t count = invocation->arguments.count;
    if (count < command->least_arguments || count > command->most_arguments)
        fail_usage(invocation, "usage: dbgfs %s %.*s", command->name,
                   (int)strcspn(command->usage, "\n"), command->usage);
    if (command->takes & TAKES_CACHE)
        invocation->options.cache_directory = cache_directory();
    invocation->named_sources = invocation->options.sources.count;
    if (command->takes & TAKES_SOURCES)
        add_inherited_sources(&invocation->options.sources);
}

void invocation_add_source(struct invocation *invocation, const char *path)
{
    struct texts *sources = &invocation->options.sources;
    texts_add(sources, path);
    char *added = sources->items[sources->count - 1];
    memmove(sources->items + 1, sources->items, (sources->count - 1) * sizeof *sources->items);
    sources->items[0] = added;
    invocation->named_sources++;
}

void invocation_clear(struct invocation *invocation)
{
    texts_clear(&invocation->options.sources);
    free((char *)invocation->options.cache_directory);
    texts_clear(&invocation->arguments);
    free(invocation->own);
}
