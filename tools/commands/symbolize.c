#include "symbolize/subject.h"

#include "format/elf.h"
#include "symbolize/addresses.h"
#include "symbolize/input.h"
#include "symbolize/log.h"

enum {
    KEY_DEMANGLE = KEY_ARCHITECTURE + 1,
    KEY_LOG,
};

struct choices {
    struct address_options format;
    struct name_style style;
    const char *program;
    const char *architecture;
    bool is_log;
};

/* "-C" and "--demangle" are apart, or "-Cfi" would name a style. */
static const struct argp_option options[] = {
    {"addresses", 'a', NULL, 0, "Print each address before its answer", 0},
    {"functions", 'f', NULL, 0, "Print function names", 0},
    {"inlines", 'i', NULL, 0, "Print the callers of inlined code", 0},
    {NULL, 'C', NULL, 0, "Demangle C++ and Rust names", 0},
    {"demangle", KEY_DEMANGLE, "STYLE", OPTION_ARG_OPTIONAL, "As -C; each name shows its style", 0},
    {"basenames", 's', NULL, 0, "Print file names without their directories", 0},
    {"pretty-print", 'p', NULL, 0, "Print each frame on one line", 0},
    {"exe", 'e', "PROGRAM", 0, "Name the program; all arguments are then addresses", 0},
    {"load-address", 'l', "ADDRESS", 0, "Where the file's first byte was in memory", 0},
    {"log", KEY_LOG, NULL, 0, "Annotate a sanitizer report or an Android tombstone", 0},
    ARCHITECTURE_OPTION,
    {0},
};

static bool is_address(const char *text, uint64_t *address)
{
    const char *end = parse_hex(skip_blanks(text), address);
    return end && !*skip_blanks(end);
}

static bool take_option(struct invocation *invocation, int key, const char *value)
{
    struct choices *choices = invocation->own;
    const struct {
        int key;
        bool *flag;
    } flags[] = {
        {'a', &choices->format.addresses}, {'f', &choices->format.functions},
        {'i', &choices->format.inlines},   {'p', &choices->format.pretty},
        {'C', &choices->style.demangle},   {KEY_DEMANGLE, &choices->style.demangle},
        {'s', &choices->style.base_names}, {'l', &choices->format.has_load_address},
        {KEY_LOG, &choices->is_log},
    };
    if (key == 'l' && !is_address(value, &choices->format.load_address))
        fail_usage(invocation, "'%s' is not a hex address", value);
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (key == flags[i].key)
            return *flags[i].flag = true;
    if (key == 'e')
        choices->program = value;
    else if (key == KEY_ARCHITECTURE)
        choices->architecture = value;
    return key == 'e' || key == KEY_ARCHITECTURE;
}

struct modules {
    VECTOR_FIELDS(struct subject);
    struct dbgfs_resolver *resolver;
};

static void modules_clear(struct modules *modules)
{
    VECTOR_EACH(module, modules)
        subject_clear(module);
    free(modules->items);
}

static struct dbgfs_error *find_gsym(void *context, struct log_module *module)
{
    struct modules *modules = context;
    VECTOR_PUSH(modules, (struct subject){0});
    struct subject *subject = &modules->items[modules->count - 1];
    TRY(subject_find_module(modules->resolver, module->id, module->path, subject));
    module->gsym = subject->gsym->extent;
    module->origin = subject->symbols.origin;
    return NULL;
}

static struct dbgfs_error *annotate(struct invocation *invocation)
{
    const struct choices *choices = invocation->own;
    const struct texts *arguments = &invocation->arguments;
    if (arguments->count > 1 || choices->program || invocation->json ||
        choices->format.has_load_address)
        fail_usage(invocation, "--log takes one log, and no -e, -l or --json; name the programs "
                               "with --source");
    AUTO(input_close) struct input *input = NULL;
    TRY(input_open(arguments->count > 0 ? arguments->items[0] : "-", &input));
    AUTO_RESOLVER struct dbgfs_resolver *resolver = NULL;
    TRY(dbgfs_resolver_open(&invocation->options, &resolver));
    CLEANUP(modules_clear) struct modules modules = {.resolver = resolver};
    const struct log_options log = {{.demangle = true, .base_names = choices->style.base_names},
                                    find_gsym,
                                    &modules,
                                    warnings_about(NULL)};
    return dbgfs_error_wrap(symbolize_log(&log, input_source(input), stdout), "%s",
                            input_name(input));
}

/* What only the program's own file tells: the width of its addresses, and its PLT. */
static struct dbgfs_error *read_program(struct dbgfs_resolver *resolver, struct subject *subject,
                                        struct address_options *format)
{
    const struct dbgfs_file *program = &subject->program;
    if (!program->roles || program->roles & (DBGFS_MACHO | DBGFS_GSYM) ||
        !dbgfs_file_is_root(program))
        return NULL;
    TRY(dbgfs_open(resolver, program, DBGFS_ORIGINAL, &subject->code));
    symbolizer_set_program(subject->symbolizer, subject->code->extent);
    uint8_t class = 0;
    TRY(extent_read(subject->code->extent, EI_CLASS, &class, 1));
    format->is_32_bit = class == ELFCLASS32;
    return NULL;
}

static struct dbgfs_error *run(struct invocation *invocation)
{
    struct choices *choices = invocation->own;
    if (choices->is_log)
        return annotate(invocation);
    const char *const *words = (const char *const *)invocation->arguments.items;
    size_t count = invocation->arguments.count;
    if (!choices->program && count == 0)
        fail_usage(invocation, "name a program or a build ID");
    if (!choices->program) {
        choices->program = *words++;
        count--;
    }
    uint64_t address = 0;
    if (choices->style.base_names && count > 0 && !is_address(words[0], &address))
        fail_usage(invocation,
                   "'%s' is not an address; -s is addr2line's here, so name sources "
                   "with --source",
                   words[0]);
    choices->format.json = invocation->json;

    AUTO_RESOLVER struct dbgfs_resolver *resolver = NULL;
    TRY(dbgfs_resolver_open(&invocation->options, &resolver));
    AUTO_SUBJECT struct subject subject = {0};
    TRY(subject_open(resolver, choices->program, choices->architecture, choices->style, &subject));
    TRY(read_program(resolver, &subject, &choices->format));
    if (count > 0)
        return symbolize_arguments(subject.symbolizer, &choices->format, words, count, stdout);
    AUTO(input_close) struct input *input = NULL;
    TRY(input_open("-", &input));
    return symbolize_stream(subject.symbolizer, &choices->format, input_source(input), stdout);
}

const struct command symbolize_command = {
    .name = "symbolize",
    .usage = "PROGRAM|BUILD_ID [ADDRESS]...\n-e PROGRAM [ADDRESS]...\n--log [LOG]",
    .help = "Turn addresses into functions, files and lines\v"
            "The short options and the output are addr2line's, so sources are named with --source. "
            "With no ADDRESS, each line of standard input is answered as it comes. PROGRAM is an "
            "ELF or Mach-O file, stripped or not, a dSYM bundle or a GSYM.",
    .takes = RESOLVES | TAKES_JSON,
    .most_arguments = SIZE_MAX,
    .options = options,
    .own_size = sizeof(struct choices),
    .take_option = take_option,
    .run = run,
};
