/* What the subcommands share: their syntax, their common options, and how they speak. */
#pragma once

#include "dbgfs/resolver.h"

#include <argp.h>
#include <jansson.h>
#include <sys/resource.h>

enum {
    EXIT_USAGE = 2
};

/* Groups of common options. Bits. */
enum {
    TAKES_SOURCES = 1 << 0, /* -s, --offline, --trust */
    TAKES_CACHE = 1 << 1,   /* --cache-size */
    TAKES_JSON = 1 << 2,
    TAKES_COMMAND = 1 << 3, /* Words after "--" are another program's. */
    RESOLVES = TAKES_SOURCES | TAKES_CACHE,
};

/* A parsed command line. */
struct invocation {
    const struct command *command;
    struct dbgfs_options options; /* Its sources are those of -s, then of DBGFS_SOURCES. */
    size_t named_sources;         /* How many come from the command line. */
    bool json;
    struct texts arguments;
    char **rest;              /* After "--", ended by NULL; or NULL. */
    void *own;                /* The command's own options, zeroed at first. */
    struct rlimit file_limit; /* As it was inherited, for a command that is run. */
    int status;               /* To exit with, unless an error is returned. */
};

struct command {
    const char *name;
    const char *usage;
    const char *help; /* A summary line and, after "\v", what follows the options. */
    unsigned takes;
    size_t least_arguments;
    size_t most_arguments;
    /* The command's own options. `take_option` returns false for a key that is not its own. */
    const struct argp_option *options;
    size_t own_size;
    bool (*take_option)(struct invocation *invocation, int key, const char *value);
    /* Whether arguments are sources, which then keep their order among those of -s. */
    bool arguments_are_sources;
    struct dbgfs_error *(*run)(struct invocation *invocation);
};

extern const struct command run_command, mount_command, unmount_command, status_command, ls_command,
    explain_command, prefetch_command, pack_command, replay_command, export_command, dwp_command,
    symbolize_command, trace_command, cache_command;

/* Exits after --help or a mistake. */
void invocation_parse(const struct command *command, int argc, char **argv,
                      struct invocation *invocation);
void invocation_clear(struct invocation *invocation);

/* Makes `path` the first source. */
void invocation_add_source(struct invocation *invocation, const char *path);

/* Bytes, with an optional suffix such as "M" or "GiB". Exits if it is not a size. */
uint64_t parse_size(const struct invocation *invocation, const char *text);

_Noreturn void fail_usage(const struct invocation *invocation, const char *format, ...)
    DBGFS_PRINTF(2);

/* One line on standard error, after "dbgfs: ". What a terminal would act on is escaped. */
void say(const char *format, ...) DBGFS_PRINTF(1);
void say_text(const char *message);

/* On a terminal only. `total` may be 0, and a NULL `what` clears the line. */
void show_progress(const char *what, uint64_t done, uint64_t total);

/* One line on standard output, escaped likewise. */
void print_line(const char *format, ...) DBGFS_PRINTF(1);

/* Takes over `json`. */
void print_json(json_t *json);

struct size_text {
    char text[16];
};

struct size_text size_format(uint64_t size);
